// Checks whether a run may resume from a checkpoint with its current settings and inputs.
#pragma once

#include "rl/checkpoint/manifest.hpp"
#include "rl/config/read_config.hpp"
#include "rl/data/prompts.hpp"

namespace rlrun::rl {

/// Returns descriptions of what has changed since the checkpoint, such as "max_steps from 80 to
/// 100". If any changes prevent resuming, it throws an error that lists them.
std::vector<std::string> check_resumable(const Manifest& checkpoint, const ResolvedConfig& settings,
                                         const PromptSets& prompts, const Inputs& inputs);

}  // namespace rlrun::rl
