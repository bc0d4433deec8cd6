// The same command line on every node: one becomes the head, and runs the program.
#pragma once

#include "launchers/local/launch.hpp"

namespace rlrun::launchers {

/// `arguments` is that command line, without the name of the program, for `srun` to repeat.
int run_symmetric(const Launch& launch, const std::vector<std::string>& arguments);

}  // namespace rlrun::launchers
