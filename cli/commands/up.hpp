// `rlrun up`
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::cli {

/// Starts `rlrun stay FLAGS` in the background or, with `sbatch_options`, as a job. It shows that
/// launcher's log until the cluster has its nodes, and prints the cluster's name.
int bring_up(const launchers::Launch& launch, const std::vector<std::string>& flags,
             const std::optional<std::vector<std::string>>& sbatch_options);

}  // namespace rlrun::cli
