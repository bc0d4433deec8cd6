// Starts one rlrun on each node of a job, from a batch script or the shell of `salloc`.
#pragma once

#include <filesystem>

#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Runs rlrun with these `arguments` as a step that survives the loss of a node. Forwards signals
/// to the step, and returns the exit status that its head node recorded, or else srun's.
int run_on_every_node(const Job& job, const std::vector<std::string>& srun_options,
                      const std::vector<std::string>& arguments);

/// This process's side of `run_on_every_node`, for when it is one of the srun tasks that the
/// function starts.
class Task {
 public:
  /// If `run_on_every_node` started this process, removes that function's internal flags from
  /// `arguments`, and restores the job's environment variables. There must be no other thread.
  explicit Task(std::vector<std::string>& arguments);

  /// Returns this process's job, whoever started the process, or nothing outside a job.
  [[nodiscard]] std::optional<Job> job() const;

  /// Records the head node's exit status for `run_on_every_node`. srun's own status is that of its
  /// worst task, or an error if it has lost a node.
  void leave_status(int status) const;

 private:
  std::filesystem::path status_file_;
};

}  // namespace rlrun::slurm
