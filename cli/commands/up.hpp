// `rlrun up`, which starts a long-lived cluster in the background.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::cli {

/// Starts a cluster that stays up, by running `rlrun stay FLAGS` in the background or, with
/// `sbatch_options`, as a Slurm job. Shows that command's log until the nodes have joined, and then
/// prints the cluster's name.
int bring_up(const launchers::Launch& launch, const std::vector<std::string>& flags,
             const std::optional<std::vector<std::string>>& sbatch_options);

}  // namespace rlrun::cli
