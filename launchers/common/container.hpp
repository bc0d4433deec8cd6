// Runs rlrun, and so all processes of a node, in a container: by Apptainer, or by Slurm's Pyxis.
// The image needs neither rlrun nor Slurm, since rlrun's own files are mounted into it.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::launchers {

/// How to start a command in the launch's container.
struct Container {
  std::vector<std::string> srun_options;  ///< All of the launch's, with those that Pyxis needs.
  std::vector<std::string> prefix{};  ///< The words before the command. Empty without a container.
};

/// Returns whether the launch names a container, for Apptainer or for Pyxis.
bool has_container(const Launch& launch);
/// Returns how long the nodes wait for each other at the start.
inline Duration first_meeting_limit(const Launch& launch) {
  return has_container(launch) ? launch.import_timeout : launch.join_timeout;
}
Container container_for(const Launch& launch);

/// Replaces this process with `rlrun ARGUMENTS` under Apptainer. Returns if the launch has no
/// `--container`, or if this process is already inside.
void enter_container(const Launch& launch, const std::vector<std::string>& arguments);

}  // namespace rlrun::launchers
