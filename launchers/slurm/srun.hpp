// Starts one rlrun on each node of a job, from a batch script or the shell of `salloc`.
#pragma once

#include <filesystem>

#include "launchers/common/launch.hpp"
#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Runs rlrun with `arguments` on every node, as a Slurm job step that survives the loss of a node.
/// Forwards signals to the step. Returns the exit status that the head node recorded, or else
/// srun's.
int run_on_every_node(const Job& job, const launchers::Launch& launch,
                      const std::vector<std::string>& arguments);

/// Represents the current process as one of the srun tasks that `run_on_every_node` starts.
class Task {
 public:
  /// If this process is an srun task that `run_on_every_node` started, removes the internal flags
  /// from `arguments` and restores the Slurm job's environment variables. Call it before starting
  /// any thread.
  explicit Task(std::vector<std::string>& arguments);

  /// Returns the Slurm job that this process runs in, or nothing if there is none. It also works in
  /// a process that `run_on_every_node` did not start.
  [[nodiscard]] std::optional<Job> job() const;

  /// Records the head node's exit status for `run_on_every_node`. srun's own status is that of its
  /// worst task, or an error if it has lost a node.
  void leave_status(int status) const;

 private:
  std::filesystem::path status_file_;
};

}  // namespace rlrun::slurm
