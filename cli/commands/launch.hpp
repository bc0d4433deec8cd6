// Chooses how to start a cluster from the command-line flags, and runs that launcher.
#pragma once

#include "launchers/symmetric/symmetric.hpp"

namespace rlrun::cli {

/// The parsed flags of a command that starts a cluster.
struct LaunchRequest {
  launchers::Launch launch{};
  bool symmetric = false;
  bool remote_head = false;
  bool with_ray = false;
  bool dry_run = false;
  bool as_job = false;
  std::vector<std::string> sbatch_options{};

  /// Returns whether the launch starts nodes over ssh or in a cloud.
  [[nodiscard]] bool goes_elsewhere() const {
    return !launch.hosts.empty() || !launch.host_file.empty() || !launch.cloud_file.empty();
  }
};

/// Runs the launcher and returns its exit status. A dry run only prints the plan.
int start(const LaunchRequest& request, const launchers::CommandLine& line);

/// Starts a cluster as `start` does. Inside a Slurm job, it uses all of the job's nodes, even if
/// the user did not pass --symmetric.
int start_on_all(LaunchRequest request, const launchers::CommandLine& line);

}  // namespace rlrun::cli
