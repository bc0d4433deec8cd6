// `rlrun runs`.
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

/// A row for each run in or below these, with its last figures and the settings that differ.
void print_runs(const std::vector<std::string>& folders);

}  // namespace rlrun::cli
