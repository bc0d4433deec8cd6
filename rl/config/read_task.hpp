// Reads the dataset and reward settings, from `[[orchestrator.env]]` or `[data]`.
#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"
#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// Reads the `args` of the environment `id`. Rejects an argument that belongs to another
/// environment.
void read_task(Settings& settings, const std::string& id, TaskConfig& task);

/// Reads the `[data]` table, which configures the dataset of `rlrun sft` and `rlrun generate`.
void read_data(Settings& settings, Kind kind, Config& config);

}  // namespace rlrun::rl
