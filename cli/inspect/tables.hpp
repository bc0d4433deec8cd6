// A cluster's status for people.
#pragma once

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// `status` is what `document_of` makes.
std::string tables_of(const json::value& status);

}  // namespace rlrun::cli
