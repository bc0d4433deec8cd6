#include <rlrun/rl/reward.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/rewards/rewards.hpp"

namespace rlrun::rl {

BuiltInReward::BuiltInReward(const Config& config, const RunAssets& assets)
    : score_(config.sampling.env == "reward-model"
                 ? torch_backends().reward_model(config, assets)
                 : rule_based_score(config.sampling.env, config.task, assets.model.opens_thought,
                                    assets.name_prefix)) {}

}  // namespace rlrun::rl
