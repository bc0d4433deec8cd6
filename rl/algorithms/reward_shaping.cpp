#include "rl/algorithms/reward_shaping.hpp"

#include <rlrun/rl/advantages.hpp>

#include <algorithm>

#include "rl/common/seeds.hpp"

namespace rlrun::rl {
namespace {

/// Shuffles the rewards across the whole batch, which makes them uncorrelated with the episodes.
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

/// Returns DAPO's overlong penalty. It rises linearly from 0 to its full size over the last
/// `overlong_buffer` tokens before `max_tokens`.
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

void give_advantages(Batch& batch, const SamplingConfig& sampling, Loss loss, std::int64_t seed) {
  if (sampling.shuffle_rewards) {
    shuffle_rewards(batch, seed_for(seed, Purpose::shuffled_rewards, batch.step));
  }
  for (Experience& group : batch.groups) {
    for (std::size_t i = 0; i < group.rewards.size(); ++i) {
      group.rewards[i] -= overlong_penalty(group.samples.episodes[i], sampling);
    }
    group.advantages = group_advantages(group.rewards, loss != Loss::dr_grpo);
  }
}

}  // namespace rlrun::rl
