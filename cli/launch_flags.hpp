// The flags of `rlrun [--symmetric] -- PROGRAM`.
#pragma once

#include "launchers/local/launch.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// Parsing fills in `launch` and `symmetric`.
void add_launch_flags(CLI::App& app, launchers::Launch& launch, bool& symmetric);

/// Batch scripts pass Slurm's variables to some flags, and those can be unset.
bool is_flag_left_empty(const std::string& argument);

}  // namespace rlrun::cli
