// From a batch script, or the shell of `salloc`, to one rlrun on each node of the job.
#pragma once

#include <filesystem>

#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Runs rlrun with these `arguments` as a step that outlasts the loss of a node. Passes signals on
/// to the step, and returns the status that its head left, or else srun's.
int run_on_every_node(const Job& job, const std::vector<std::string>& srun_options,
                      const std::vector<std::string>& arguments);

/// What such a task has been started with.
class Task {
 public:
  /// Takes out of `arguments` what `run_on_every_node` has added, if it has, and then gives this
  /// process the job's variables. There must be no other thread.
  explicit Task(std::vector<std::string>& arguments);

  /// The job of this process, whoever started it. Nothing outside one.
  [[nodiscard]] std::optional<Job> job() const;

  /// For the head. srun's own status is that of its worst task, or an error if it has lost a node.
  void leave_status(int status) const;

 private:
  std::filesystem::path status_file_;
};

}  // namespace rlrun::slurm
