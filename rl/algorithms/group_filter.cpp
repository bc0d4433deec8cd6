#include "rl/algorithms/group_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rlrun::rl {

long staleness(const Experience& group, long step) {
  long most = 0;
  for (const Episode& episode : group.samples.episodes) {
    for (const Turn& turn : episode.turns) {
      if (turn.from_policy) most = std::max(most, step - turn.version);
      for (const VersionChange& change : turn.version_changes)
        most = std::max(most, step - change.version);
    }
  }
  return most;
}

double mean_staleness(const Batch& batch) {
  double sum = 0;
  double tokens = 0;
  for (const Experience& group : batch.groups) {
    for (const Episode& episode : group.samples.episodes) {
      tokens += static_cast<double>(episode.policy_tokens());
      for (const Turn& turn : episode.turns) {
        for (std::int64_t at = 0; turn.from_policy && at < std::ssize(turn.tokens); ++at)
          sum += static_cast<double>(batch.step - turn.version_at(at));
      }
    }
  }
  return sum / tokens;
}

std::optional<Drop> judge(const Experience& group, long step, std::int64_t max_staleness,
                          const SamplingConfig& sampling) {
  const std::vector<double>& rewards = group.rewards;
  if (rewards.size() != group.samples.episodes.size()) {
    throw Error(fmt::format("a group of {} episodes has {} rewards", group.samples.episodes.size(),
                            rewards.size()));
  }
  if (const long age = staleness(group, step); age > max_staleness) {
    return Drop{"stale", fmt::format("its weights were {} steps old, and max_staleness is {}", age,
                                     max_staleness)};
  }
  for (const double reward : rewards) {
    if (!std::isfinite(reward)) return Drop{"not_finite", fmt::format("a reward was {}", reward)};
  }
  if (sampling.drop_uniform_groups &&
      std::ranges::adjacent_find(rewards, std::not_equal_to{}) == rewards.end()) {
    return Drop{kUniform, "its rewards were all equal"};
  }
  return std::nullopt;
}

}  // namespace rlrun::rl
