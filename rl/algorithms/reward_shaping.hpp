// Turns the rewards of a collected batch into advantages.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// Applies the config's penalties to the rewards, and fills in the advantages.
void give_advantages(Batch& batch, const Config& config);

}  // namespace rlrun::rl
