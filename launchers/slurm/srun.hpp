#pragma once

#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Runs `command` once on each node of the job, as a step that outlasts the loss of a node. Passes
/// signals on to the step, and returns its status.
int run_on_every_node(const Job& job, const std::vector<std::string>& command);

}  // namespace rlrun::slurm
