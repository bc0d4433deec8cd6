#include <rlrun/errors.hpp>
#include <rlrun/rl/advantages.hpp>

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace rlrun::rl {

std::vector<double> group_advantages(const std::vector<double>& rewards, bool scaled) {
  constexpr double kEpsilon = 1e-4;
  const auto count = static_cast<double>(rewards.size());
  const double mean = std::accumulate(rewards.begin(), rewards.end(), 0.0) / count;
  double squares = 0;
  for (const double reward : rewards) squares += (reward - mean) * (reward - mean);
  const double deviation = count < 2 ? 0 : std::sqrt(squares / (count - 1));

  std::vector<double> advantages = rewards;
  for (double& each : advantages) each = (each - mean) / (scaled ? deviation + kEpsilon : 1);
  return advantages;
}

Estimates gae(const std::vector<float>& rewards, const std::vector<float>& values, double gamma,
              double lambda, float last_value) {
  if (rewards.size() != values.size()) {
    throw Error(fmt::format("gae got {} rewards for {} values", rewards.size(), values.size()));
  }
  Estimates estimates{values, values};
  double advantage = 0;
  double next_value = last_value;
  for (std::size_t t = values.size(); t-- > 0; next_value = values[t]) {
    advantage = rewards[t] + gamma * next_value - values[t] + gamma * lambda * advantage;
    estimates.advantages[t] = static_cast<float>(advantage);
    estimates.returns[t] = static_cast<float>(advantage + values[t]);
  }
  return estimates;
}

}  // namespace rlrun::rl
