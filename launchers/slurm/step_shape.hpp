// How to ask srun for one task on each node, which has all that the job has there.
#pragma once

#include <string>
#include <vector>

namespace rlrun::slurm {

/// srun's options for each component of the job, which has one unless it is heterogeneous. They are
/// from its `details` and not from its variables, which know neither of lost nodes nor of other
/// nodes' GPUs.
std::vector<std::vector<std::string>> step_shapes(const std::string& details);

}  // namespace rlrun::slurm
