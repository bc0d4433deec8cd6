#include <rlrun/rl/reward.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/rewards/python_rewards.hpp"
#include "rl/rewards/rewards.hpp"

namespace rlrun::rl {
namespace {

using Assess = std::function<Scores(const Samples&)>;

/// A reward function's share of the call's deadline. One that hangs then costs its own process and
/// its prompt, and not the actor with its other calls.
constexpr double kFunctionsShare = 0.9;

Score score_of_reward_model(const Config& config, const RunAssets& assets) {
  if (config.sampling.env != "reward-model") return {};
  return assets.reward_model.info.is_hosted() ? hosted_reward_model(config, assets)
                                              : torch_backends().reward_model(config, assets);
}

Assess one_by_one(Score score) {
  return [score = std::move(score)](const Samples& samples) {
    Scores scores;
    for (const Episode& episode : samples.episodes)
      scores.rewards.push_back(score(samples.prompt, episode));
    return scores;
  };
}

/// The score of an environment that has no reward function, and so must give the reward itself.
double nothing_more(const Prompt& /*prompt*/, const Episode& episode) {
  if (episode.reward || episode.truncated) return 0;
  throw Error("the environment has returned no reward, and args.reward names no function");
}

Assess with_environments_reward(Assess assess) {
  return [assess = std::move(assess)](const Samples& samples) {
    Scores scores = assess(samples);
    for (std::size_t index = 0; index < samples.episodes.size(); ++index)
      scores.rewards.at(index) += samples.episodes[index].reward.value_or(0);
    return scores;
  };
}

}  // namespace

BuiltInReward::BuiltInReward(const Config& config, const RunAssets& assets) {
  const Score model = score_of_reward_model(config, assets);
  const auto python =
      std::make_shared<PythonRewards>(from_seconds(kFunctionsShare * config.roles.reward.deadline));
  const auto assess_of = [&](const SourceConfig& source) -> Assess {
    const std::string& id = source.sampling.env;
    if (id == "reasoning-gym" || !source.task.rewards.empty())
      return std::bind_front(&PythonRewards::assess, python, source);
    if (id == "python" || id == "verifiers") return one_by_one(nothing_more);
    if (id == "reward-model") return one_by_one(model);
    return one_by_one(
        rule_based_score(id, source.task, assets.model.opens_thought, assets.name_prefix));
  };
  for (std::size_t index = 0; index < config.source_count(); ++index) {
    const SourceConfig source = config.source(index);
    sources_.push_back(source.held_out_of ? sources_.at(*source.held_out_of)
                                          : with_environments_reward(assess_of(source)));
  }
}

}  // namespace rlrun::rl
