// `rlrun runs`, which compares training runs in a table.
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

/// Prints a row for each run in or below `folders`, with its last metrics and the settings that
/// differ between the runs.
void print_runs(const std::vector<std::string>& folders);

}  // namespace rlrun::cli
