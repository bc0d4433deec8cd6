// Symmetric launch: every node runs the same command line.
#pragma once

#include "launchers/common/launch.hpp"
#include "launchers/slurm/srun.hpp"

namespace rlrun::launchers {

/// rlrun's command line, split into the user's arguments and the internal flags that rlrun adds
/// when it reruns itself on every node of a Slurm job.
struct CommandLine {
  explicit CommandLine(std::vector<std::string> given)
      : arguments(std::move(given)), task(arguments) {}

  /// The command-line arguments after `rlrun`. They are kept so that `srun` can run the same
  /// command on every node.
  std::vector<std::string> arguments;
  slurm::Task task;
};

/// Runs this node's part of a symmetric launch, and returns the exit status. One node becomes the
/// head and runs the user's program; the other nodes join its cluster.
int run_symmetric(const Launch& launch, const CommandLine& line);

/// Adds this host, or each node of this Slurm job, to a running cluster. Returns once this node has
/// left the cluster, as when the cluster or the job ends.
int join_cluster(const Launch& launch, const std::optional<std::string>& cluster,
                 const CommandLine& line);

}  // namespace rlrun::launchers
