// How to ask srun for one task on each node, which has all that the job has there.
//
// All of it comes from the controller. The job's variables may have been inherited, and know
// neither of lost nodes nor of other nodes' GPUs.
#pragma once

#include <string>
#include <vector>

#include "launchers/slurm/controller.hpp"

namespace rlrun::slurm {

/// srun's options for one component of the job.
std::vector<std::string> step_shape(Fields component);

/// Slurm's variables for the memory and the restarts of that component. Those that it should not
/// have are empty.
Environment true_variables(Fields component);

/// The environment for srun, which would take most of Slurm's variables as options. They travel
/// under other names instead, for `restore_variables`.
Environment hide_variables(const Environment& job, const Fields& component);

/// In a task of that srun: brings back each hidden variable that Slurm has not set for the step.
Environment restore_variables(Environment task);

}  // namespace rlrun::slurm
