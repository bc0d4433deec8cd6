// The job and step that this process runs in, as Slurm's environment variables describe them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/environment.hpp"

namespace rlrun::slurm {

/// The job step in which this process is a task of `srun`.
struct Step {
  std::string id;
  std::vector<std::string> nodes;  ///< The step's nodes. The first is not always rank 0.
  std::size_t node_rank = 0;
  bool first_on_node = true;
};

/// A Slurm job, as one of its processes sees it.
struct Job {
  std::string id;
  /// The job id to pass to Slurm's commands. It equals `id`, except for a job array's last element:
  /// there `id` would refer to the whole array, so this has the form JOBID_INDEX.
  std::string name_for_commands;
  std::size_t restarts = 0;
  /// The job step, which is absent in a batch script and in the shell of `salloc`.
  std::optional<Step> step{};
  /// An identifier that all tasks of one Slurm job step share. It differs between steps, and
  /// changes when the job is restarted.
  std::string launch{};
};

/// Returns the job that `environment` describes, or nothing outside a job.
std::optional<Job> read_job(const Environment& environment);

}  // namespace rlrun::slurm
