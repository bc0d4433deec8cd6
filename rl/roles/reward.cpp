#include <rlrun/rl/reward.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/rewards/rewards.hpp"

namespace rlrun::rl {
namespace {

Score score_of_reward_model(const Config& config, const RunAssets& assets) {
  return assets.reward_model.info.is_hosted() ? hosted_reward_model(config, assets)
                                              : torch_backends().reward_model(config, assets);
}

}  // namespace

BuiltInReward::BuiltInReward(const Config& config, const RunAssets& assets)
    : score_(config.sampling.env == "reward-model"
                 ? score_of_reward_model(config, assets)
                 : rule_based_score(config.sampling.env, config.task, assets.model.opens_thought,
                                    assets.name_prefix)) {}

}  // namespace rlrun::rl
