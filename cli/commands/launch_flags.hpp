// The flags of the commands that start nodes. Parsing fills in the request.
#pragma once

#include "cli/commands/launch.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// Adds the flags for starting a new cluster.
void add_launch_flags(CLI::App& app, LaunchRequest& request);
/// Adds the launch flags, and those with which `rlrun up` submits a Slurm job.
void add_up_flags(CLI::App& app, LaunchRequest& request);
/// Adds the flags for nodes that join a cluster.
void add_join_flags(CLI::App& app, launchers::Launch& launch);

/// Returns whether `argument` is a flag such as `--num-gpus=` whose empty value is to be ignored.
/// Batch scripts pass Slurm's variables to these flags, and those can be unset.
bool is_flag_left_empty(const std::string& argument);

}  // namespace rlrun::cli
