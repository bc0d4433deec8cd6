#pragma once

#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// Returns mean@k, and pass@n for k and each power of two below it, each with its standard error
/// over the prompts. `rewards` has k entries for each prompt. An episode passes with a reward of at
/// least 1, and pass@n is the unbiased estimate of Chen et al. (2021).
Metrics evaluation_statistics(const std::vector<std::vector<double>>& rewards);

}  // namespace rlrun::rl
