// What stands behind `BuiltInReward`.
#pragma once

#include <rlrun/rl/reward.hpp>

namespace rlrun::rl {

using Score = std::function<double(const Prompt&, const Episode&)>;

/// In the driver: loads the reward model into the config, or starts the verifier's service.
void prepare_reward(Config& config);

/// In rl/torch.
Score reward_model_of(const Config& config);

}  // namespace rlrun::rl
