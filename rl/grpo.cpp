#include <rlrun/rl/data.hpp>

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace rlrun::rl {

Experience grpo(Samples samples, std::vector<double> rewards, Logprobs reference) {
  constexpr double kEpsilon = 1e-4;
  const std::size_t count = samples.episodes.size();
  if (rewards.size() != count || reference.size() != count) {
    throw Error(fmt::format(
        "a group of {} episodes has {} rewards and {} rows of reference log-probabilities", count,
        rewards.size(), reference.size()));
  }
  const double mean =
      std::accumulate(rewards.begin(), rewards.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double reward : rewards) squares += (reward - mean) * (reward - mean);
  const double deviation = count < 2 ? 0 : std::sqrt(squares / static_cast<double>(count - 1));

  std::vector<double> advantages;
  advantages.reserve(count);
  for (const double reward : rewards) {
    advantages.push_back((reward - mean) / (deviation + kEpsilon));
  }
  return {std::move(samples), std::move(rewards), std::move(advantages), std::move(reference)};
}

}  // namespace rlrun::rl
