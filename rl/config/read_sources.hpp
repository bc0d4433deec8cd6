// Reads a run's sources of prompts. `Config::source` numbers them in this order: the environments,
// the held-out prompts of each, and the other evaluation sets.
#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads the keys of a table such as `[orchestrator.sampling]`. `coldest` is the lowest
/// temperature.
void read_decoding(Settings& settings, const std::string& table, double coldest,
                   SamplingConfig& sampling);

/// Reads `[orchestrator]`, with its environments and evaluation sets.
void read_orchestrator(Settings& settings, Config& config);

/// Reads the `[eval]` table of an SFT run, with its evaluation sets.
void read_sft_evaluation(Settings& settings, Config& config);

/// Returns the names of the tables in the list `path`, such as "env[0]" and "env[1]".
std::vector<std::string> tables_in(const Settings& settings, const std::string& path);

}  // namespace rlrun::rl
