// Turns the rewards of a collected batch into advantages.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// Applies the penalties of `sampling` to the rewards, and fills in the advantages.
void give_advantages(Batch& batch, const SamplingConfig& sampling, Loss loss, std::int64_t seed);

}  // namespace rlrun::rl
