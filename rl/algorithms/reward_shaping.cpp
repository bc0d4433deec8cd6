#include "rl/algorithms/reward_shaping.hpp"

#include <rlrun/rl/advantages.hpp>

#include <algorithm>
#include <cmath>

#include "rl/common/means.hpp"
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

/// Subtracts a penalty for each measure of an episode's length, relative to the group's longest. It
/// is scaled by the group's mean reward, so brevity counts only once the task is being solved.
void subtract_length_penalty(Experience& group, const LengthPenalty& weights) {
  // A negative mean would turn the penalty into a bonus.
  const double mean = std::max(0.0, average(group.rewards));
  const auto subtract = [&](double weight, const auto& of_turn) {
    std::vector<double> lengths;
    for (const Episode& episode : group.samples.episodes) {
      double& length = lengths.emplace_back();
      for (const Turn& turn : episode.turns) length += static_cast<double>(of_turn(turn));
    }
    const double longest = std::max(1.0, std::ranges::max(lengths));
    for (std::size_t i = 0; i < lengths.size(); ++i)
      group.rewards[i] -= mean * weight * lengths[i] / longest;
  };
  subtract(weights.output_tokens,
           [](const Turn& turn) { return turn.from_policy ? turn.tokens.size() : 0; });
  subtract(weights.input_tokens,
           [](const Turn& turn) { return turn.from_policy ? 0 : turn.tokens.size(); });
  subtract(weights.turns, [](const Turn& turn) { return turn.from_policy; });
}

std::vector<double> advantages_in_group(const std::vector<double>& rewards, Advantage estimator) {
  if (estimator == Advantage::reinforce_pp) return rewards;
  std::vector<double> advantages = group_advantages(rewards, estimator == Advantage::group_std);
  const auto count = static_cast<double>(rewards.size());
  const double mean = average(rewards);
  for (double& each : advantages) {
    if (estimator == Advantage::rloo && count > 1) each *= count / (count - 1);
    if (estimator == Advantage::max_rl) each = mean > 0 ? each / mean : 0;
  }
  return advantages;
}

/// Gives the advantages a mean of 0 and a variance of 1, over the batch's generated tokens.
void whiten(Batch& batch) {
  const auto sum_over_tokens = [&](const auto& of_advantage) {
    double sum = 0;
    for (const Experience& group : batch.groups) {
      for (std::size_t i = 0; i < group.advantages.size(); ++i) {
        const auto tokens = static_cast<double>(group.samples.episodes[i].policy_tokens());
        sum += tokens * of_advantage(group.advantages[i]);
      }
    }
    return sum;
  };
  const double count = sum_over_tokens([](double) { return 1.0; });
  const double mean = sum_over_tokens([](double each) { return each; }) / count;
  const double squares =
      sum_over_tokens([&](double each) { return (each - mean) * (each - mean); });
  const double deviation = std::sqrt(squares / std::max(count - 1, 1.0) + 1e-8);
  for (Experience& group : batch.groups) {
    for (double& each : group.advantages) each = (each - mean) / deviation;
  }
}

}  // namespace

void give_advantages(Batch& batch, const SamplingConfig& sampling, Advantage estimator,
                     std::int64_t seed) {
  if (sampling.shuffle_rewards) {
    shuffle_rewards(batch, seed_for(seed, Purpose::shuffled_rewards, batch.step));
  }
  for (Experience& group : batch.groups) {
    if (group.rewards.empty()) continue;
    subtract_length_penalty(group, sampling.length_penalty);
    for (std::size_t i = 0; i < group.rewards.size(); ++i) {
      group.rewards[i] -= overlong_penalty(group.samples.episodes[i], sampling);
    }
    group.advantages = advantages_in_group(group.rewards, estimator);
  }
  if (estimator == Advantage::reinforce_pp || estimator == Advantage::reinforce_pp_baseline)
    whiten(batch);
}

}  // namespace rlrun::rl
