// Formats a cluster's status as the tables that `rlrun status` prints.
#pragma once

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Returns the tables for `status`, which comes from `document_of`.
std::string tables_of(const json::value& status);

}  // namespace rlrun::cli
