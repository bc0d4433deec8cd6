// Picks and runs the launcher that the launch flags ask for.
#pragma once

#include "launchers/symmetric/symmetric.hpp"

namespace rlrun::cli {

/// The parsed flags of a command that starts a cluster.
struct LaunchRequest {
  launchers::Launch launch{};
  bool symmetric = false;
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

/// Like `start`, but inside a Slurm job it takes all the job's nodes even without --symmetric.
int start_on_all(LaunchRequest request, const launchers::CommandLine& line);

}  // namespace rlrun::cli
