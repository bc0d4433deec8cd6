#include "rl/algorithms/group_filter.hpp"

#include <rlrun/rl/advantages.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rl/common/seeds.hpp"

namespace rlrun::rl {
namespace {

/// Shuffles the rewards across the whole batch, so that no reward says anything about its episode.
void shuffle_rewards(Batch& batch, std::uint64_t seed) {
  std::vector<double> all;
  for (const Experience& group : batch.groups) {
    all.insert(all.end(), group.rewards.begin(), group.rewards.end());
  }
  all = shuffled(std::move(all), seed);
  auto next = all.begin();
  for (Experience& group : batch.groups) {
    std::ranges::generate(group.rewards, [&] { return *next++; });
  }
}

/// Returns DAPO's overlong penalty, which rises linearly over the buffer to its full size at
/// `max_tokens`.
double overlong_penalty(const Episode& episode, const SamplingConfig& config) {
  std::int64_t excess = 0;
  for (const Turn& turn : episode.turns) {
    if (!turn.from_policy) continue;
    excess = std::max(excess, std::ssize(turn.tokens) - config.max_tokens + config.overlong_buffer);
  }
  if (config.overlong_buffer == 0) return 0;
  return config.overlong_penalty * static_cast<double>(excess) /
         static_cast<double>(config.overlong_buffer);
}

}  // namespace

long staleness(const Experience& group, long step) {
  long most = 0;
  for (const Episode& episode : group.samples.episodes) {
    for (const Turn& turn : episode.turns) {
      if (turn.from_policy) most = std::max(most, step - turn.version);
    }
  }
  return most;
}

std::optional<Drop> judge(const Experience& group, long step, const Config& config) {
  const std::vector<double>& rewards = group.rewards;
  if (rewards.size() != group.samples.episodes.size()) {
    throw Error(fmt::format("a group of {} episodes has {} rewards", group.samples.episodes.size(),
                            rewards.size()));
  }
  if (const long age = staleness(group, step); age > config.max_staleness) {
    return Drop{"stale", fmt::format("its weights were {} steps old, and max_staleness is {}", age,
                                     config.max_staleness)};
  }
  for (const double reward : rewards) {
    if (!std::isfinite(reward)) return Drop{"not_finite", fmt::format("a reward was {}", reward)};
  }
  if (config.sampling.drop_uniform_groups &&
      std::ranges::adjacent_find(rewards, std::not_equal_to{}) == rewards.end()) {
    return Drop{kUniform, "its rewards were all equal"};
  }
  return std::nullopt;
}

void give_advantages(Batch& batch, const Config& config) {
  if (config.sampling.shuffle_rewards) {
    shuffle_rewards(batch, seed_for(config.seed, Purpose::shuffled_rewards, batch.step));
  }
  for (Experience& group : batch.groups) {
    for (std::size_t i = 0; i < group.rewards.size(); ++i) {
      group.rewards[i] -= overlong_penalty(group.samples.episodes[i], config.sampling);
    }
    group.advantages = group_advantages(group.rewards, config.trainer.loss != Loss::dr_grpo);
  }
}

}  // namespace rlrun::rl
