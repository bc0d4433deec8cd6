// Builds the options and environment that make srun start one task per node, and give that task all
// of the job's resources on the node.
//
// The values are queried from the Slurm controller. The job's environment variables are unreliable:
// they may come from another job, and reflect neither lost nodes nor other nodes' GPUs.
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

/// Restores, in an srun task's environment, the Slurm variables that were renamed with a prefix to
/// hide them from srun. A variable that Slurm has set for the step keeps Slurm's value.
Environment restore_variables(Environment task);

}  // namespace rlrun::slurm
