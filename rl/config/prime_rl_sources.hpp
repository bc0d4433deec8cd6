// Translates the layout that prime-rl's files have had since `[[orchestrator.train.source]]`.
#pragma once

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// Turns its sources into environments and evaluation sets, and its algorithm and loss into ours.
/// Adds the keys that only tune prime-rl to `ignored`.
void accept_sources(Settings& settings, Kind kind, std::vector<std::string>& ignored);

/// Gives the keys that a file leaves out prime-rl's defaults, so that it means the same run here.
/// The keys must have rlrun's names by now.
void suggest_prime_rl_defaults(Settings& settings);

}  // namespace rlrun::rl
