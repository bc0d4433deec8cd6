// Formats a cluster's status as the tables that `rlrun status` prints.
#pragma once

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Formats a cluster's JSON status document as text tables.
std::string tables_of(const json::value& status);

}  // namespace rlrun::cli
