// The training loops of `rlrun train` and `rlrun sft`. They use only the public API.
#pragma once

#include <rlrun/rl/run.hpp>

namespace rlrun::rl {

/// Runs RL training: spawns the run's actors, then generates rollouts and trains on them until the
/// run is finished.
void train(Run& run);
/// Runs supervised fine-tuning: spawns the trainers, and trains until the run is finished.
void fine_tune(Run& run);

}  // namespace rlrun::rl
