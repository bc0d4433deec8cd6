// The implementations behind `BuiltInReward`.
#pragma once

#include <rlrun/rl/reward.hpp>

namespace rlrun::rl {

using Score = std::function<double(const Prompt&, const Episode&)>;

/// Loads the reward model into the config, or starts the verifier's service, if the task has one.
/// The driver calls it.
void prepare_reward(Config& config);

/// Returns a function that scores with the config's reward model. It is defined in rl/torch.
Score reward_model_of(const Config& config);

}  // namespace rlrun::rl
