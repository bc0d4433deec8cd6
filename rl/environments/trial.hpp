#pragma once

#include "rl/data/prompts.hpp"

namespace rlrun::rl {

/// Calls each Python function that the settings name on one row, with the row's answer in place of
/// the policy's. Throws with the traceback of one that fails.
void try_functions(const Config& config, const PromptSets& prompts);

}  // namespace rlrun::rl
