// Reads the dataset and reward settings, from an environment's table or from `[data]`.
#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"
#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// Reads the `id`, `name` and `args` in the table of an environment or an evaluation set. Rejects
/// an argument that belongs to another kind of environment.
void read_task(Settings& settings, const std::string& table, SourceConfig& source);

/// Reads the name of a Python function, which may be empty.
void read_function(Settings& settings, const std::string& key, std::string& target);

/// Reads the `[data]` table, which configures the dataset of `rlrun sft` and `rlrun generate`.
void read_data(Settings& settings, Kind kind, Config& config);

}  // namespace rlrun::rl
