#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads `[wandb]` and `[mlflow]` into `config.trackers`. An empty table turns a tracker on too.
void read_trackers(Settings& settings, Config& config);

}  // namespace rlrun::rl
