// `rlrun stack`, which prints the stack traces of running actors.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// Prints the stack traces of the actors that `pattern` selects. Returns false if some could not be
/// read.
bool print_stacks(const Wanted& wanted, const std::string& pattern);

}  // namespace rlrun::cli
