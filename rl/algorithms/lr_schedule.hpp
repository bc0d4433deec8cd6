#pragma once

#include <rlrun/rl/config.hpp>

namespace rlrun::rl {

/// Returns the learning rate of `step`. The schedules are those of transformers, whose warm-up
/// begins at 0.
double learning_rate(const TrainerConfig& settings, std::int64_t max_steps, long step);

}  // namespace rlrun::rl
