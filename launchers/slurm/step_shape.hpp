// The options and environment with which srun starts one task on each node, with all of the job's
// resources there.
//
// The values come from the controller. The job's environment variables may be inherited, and
// reflect neither lost nodes nor other nodes' GPUs.
#pragma once

#include <string>
#include <vector>

#include "launchers/slurm/controller.hpp"

namespace rlrun::slurm {

/// Returns srun's options for a job, or for one component of a heterogeneous job.
std::vector<std::string> step_shape(Fields component);

/// Returns the values that Slurm's memory and restart-count variables should have in a job, or in
/// one component of a heterogeneous job. An empty value means that the variable must be unset.
Environment true_variables(Fields component);

/// Returns the environment for srun. srun would read most of Slurm's variables as options, so they
/// are hidden behind a prefix, which `restore_variables` removes.
Environment hide_variables(const Environment& job, const Fields& component);

/// Undoes `hide_variables` in an srun task's environment: each prefixed variable gets its original
/// name back, unless Slurm has set that variable for the step.
Environment restore_variables(Environment task);

}  // namespace rlrun::slurm
