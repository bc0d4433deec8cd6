// What Slurm's variables say about where this process is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/environment.hpp"

namespace rlrun::slurm {

/// This process as a task of `srun`.
struct Step {
  std::string id;
  std::vector<std::string> nodes;  ///< The first is not always the one of rank 0.
  std::size_t node_rank = 0;
  bool first_on_node = true;
};

struct Job {
  std::string id;
  /// What Slurm's commands call it. The `id` of an array's last element would mean all of them.
  std::string name_for_commands;
  std::size_t restarts = 0;
  std::optional<Step> step{};  ///< Absent in a batch script, and in the shell of `salloc`.
  /// The same for all tasks of a step, and different for any other step or restart.
  std::string launch{};
};

/// Nothing outside a job.
std::optional<Job> read_job(const Environment& environment);

}  // namespace rlrun::slurm
