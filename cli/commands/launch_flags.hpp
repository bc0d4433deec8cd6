// The flags of the commands that start nodes. Parsing stores their values in the struct that is
// passed in.
#pragma once

#include "cli/commands/launch.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// Adds the flags for starting a new cluster.
void add_launch_flags(CLI::App& app, LaunchRequest& request);
/// Adds the flags of `rlrun up`: those for starting a cluster, and those for submitting it as a
/// Slurm job.
void add_up_flags(CLI::App& app, LaunchRequest& request);
/// Adds the flags for nodes that join a cluster.
void add_join_flags(CLI::App& app, launchers::Launch& launch);

/// Returns whether `argument` is a flag with an empty value, such as `--num-gpus=`, that should be
/// ignored. Batch scripts fill such flags from Slurm's variables, which may be unset.
bool is_flag_left_empty(const std::string& argument);

}  // namespace rlrun::cli
