// The flags of the commands that start nodes. Parsing fills in the request.
#pragma once

#include "cli/commands/launch.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// For a new cluster.
void add_launch_flags(CLI::App& app, LaunchRequest& request);
/// Those, and the ones for a job of its own.
void add_up_flags(CLI::App& app, LaunchRequest& request);
/// For nodes that are added to a cluster.
void add_join_flags(CLI::App& app, launchers::Launch& launch);

/// Batch scripts pass Slurm's variables to some flags, and those can be unset.
bool is_flag_left_empty(const std::string& argument);

}  // namespace rlrun::cli
