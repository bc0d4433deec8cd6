// From the flags of a launch to its launcher.
#pragma once

#include "launchers/symmetric/symmetric.hpp"

namespace rlrun::cli {

struct LaunchRequest {
  launchers::Launch launch{};
  bool symmetric = false;
  bool dry_run = false;
  bool as_job = false;
  std::vector<std::string> sbatch_options{};

  /// Whether it names hosts, or a cloud.
  [[nodiscard]] bool goes_elsewhere() const {
    return !launch.hosts.empty() || !launch.host_file.empty() || !launch.cloud_file.empty();
  }
};

int start(const LaunchRequest& request, const launchers::CommandLine& line);

/// For the commands that take all of a Slurm job's nodes without being told to.
int start_on_all(LaunchRequest request, const launchers::CommandLine& line);

}  // namespace rlrun::cli
