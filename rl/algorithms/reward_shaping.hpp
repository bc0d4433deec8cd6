// Turns the rewards of a collected batch into advantages.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// Subtracts the length penalties from the rewards, and fills in the advantages. If
/// `sampling.shuffle_rewards` is set, it shuffles the rewards first.
void give_advantages(Batch& batch, const SamplingConfig& sampling, Advantage estimator,
                     std::int64_t seed);

}  // namespace rlrun::rl
