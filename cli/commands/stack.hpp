// `rlrun stack`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// False if some could not be read.
bool print_stacks(const Wanted& wanted, const std::string& pattern);

}  // namespace rlrun::cli
