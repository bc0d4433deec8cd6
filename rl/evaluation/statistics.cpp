#include "rl/evaluation/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rl/common/means.hpp"

namespace rlrun::rl {
namespace {

/// Returns the chance that `drawn` of these episodes, drawn without replacement, have a pass.
double pass_chance(const std::vector<double>& rewards, long drawn) {
  // Weighted parts that should add up to 1 may fall short by a rounding error.
  const long failures = std::ranges::count_if(rewards, [](double each) { return each < 1 - 1e-9; });
  double all_fail = 1;
  for (long index = 0; index < drawn; ++index) {
    all_fail *= static_cast<double>(std::max(failures - index, 0L)) /
                static_cast<double>(std::ssize(rewards) - index);
  }
  return 1 - all_fail;
}

}  // namespace

Metrics evaluation_statistics(const std::vector<std::vector<double>>& rewards) {
  Metrics metrics;
  const auto add = [&](const std::string& name, const auto& of_prompt) {
    std::vector<double> values(rewards.size());
    std::ranges::transform(rewards, values.begin(), of_prompt);
    const double mean = metrics[name] = average(values);
    for (double& value : values) value = (value - mean) * (value - mean);
    if (values.size() > 1)
      metrics[name + "_stderr"] =
          std::sqrt(average(values) / static_cast<double>(values.size() - 1));
  };
  const long size = std::ssize(rewards.at(0));
  add(fmt::format("mean@{}", size), average);
  for (long power = 1; power < 2 * size; power *= 2) {
    const long drawn = std::min(power, size);
    add(fmt::format("pass@{}", drawn), [&](const auto& own) { return pass_chance(own, drawn); });
  }
  return metrics;
}

}  // namespace rlrun::rl
