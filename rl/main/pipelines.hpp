// The training loops of `rlrun train` and `rlrun sft`. They use only the public API.
#pragma once

#include <rlrun/rl/run.hpp>

namespace rlrun::rl {

/// Spawns the roles, and samples and trains until the run is finished.
void train(Run& run);
/// Spawns the trainers, and trains on the examples until the run is finished.
void fine_tune(Run& run);

}  // namespace rlrun::rl
