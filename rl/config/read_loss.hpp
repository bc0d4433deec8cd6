#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads the settings of an RL run's objective: `[trainer.loss]`, `[trainer.critic]`, and how a
/// batch is divided into updates. `sampling` must have been read.
void read_loss(Settings& settings, const SamplingConfig& sampling, TrainerConfig& trainer);

}  // namespace rlrun::rl
