// The rewards behind `BuiltInReward` that need no model.
#pragma once

#include <rlrun/rl/reward.hpp>

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the reward of the environment `id`. `opens_thought` is that of the policy's `ModelInfo`,
/// and `name_prefix` that of the run's actors.
Score rule_based_score(const std::string& id, const TaskConfig& task, bool opens_thought,
                       const std::string& name_prefix);

}  // namespace rlrun::rl
