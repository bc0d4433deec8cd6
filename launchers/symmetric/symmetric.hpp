// The same command line on every node.
#pragma once

#include "launchers/common/launch.hpp"
#include "launchers/slurm/srun.hpp"

namespace rlrun::launchers {

struct CommandLine {
  explicit CommandLine(std::vector<std::string> given)
      : arguments(std::move(given)), task(arguments) {}

  std::vector<std::string> arguments;  ///< After `rlrun`, for `srun` to repeat.
  slurm::Task task;
};

/// One node becomes the head, and runs the program.
int run_symmetric(const Launch& launch, const CommandLine& line);

/// Adds this host, or each node of this Slurm job, to a running cluster, until either ends.
int join_cluster(const Launch& launch, const std::optional<std::string>& cluster,
                 const CommandLine& line);

}  // namespace rlrun::launchers
