// The settings under [[orchestrator.env]].
#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"
#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// `id` is the environment's. An argument that only another one takes is refused.
void read_task(Settings& settings, const std::string& id, TaskConfig& task);

/// `[data]`, which `sft` and `generate` have in place of an environment.
void read_data(Settings& settings, Kind kind, Config& config);

}  // namespace rlrun::rl
