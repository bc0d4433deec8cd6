// Whether a run's present settings and inputs may continue from a checkpoint.
#pragma once

#include "rl/checkpoint/manifest.hpp"
#include "rl/config/read_config.hpp"
#include "rl/data/prompts.hpp"

namespace rlrun::rl {

/// Throws, naming each change that stands in the way. Else it returns the changes, such as
/// "max_steps from 80 to 100".
std::vector<std::string> check_resumable(const Manifest& checkpoint, const ResolvedConfig& settings,
                                         const PromptSets& prompts, const Inputs& inputs);

}  // namespace rlrun::rl
