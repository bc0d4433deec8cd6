// The built-in reward functions that need no reward model. `BuiltInReward` uses them.
#pragma once

#include <rlrun/rl/reward.hpp>

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the reward function of the environment `id`. `opens_thought` is true if the chat
/// template ends the prompt with an opening reasoning tag such as `<think>`. `name_prefix` is the
/// prefix of the training run's actor names.
Score rule_based_score(const std::string& id, const TaskConfig& task, bool opens_thought,
                       const std::string& name_prefix);

}  // namespace rlrun::rl
