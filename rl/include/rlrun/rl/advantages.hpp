// Advantage estimators: group-relative (GRPO) and generalized advantage estimation (GAE).
#pragma once

#include <vector>

namespace rlrun::rl {

/// Returns each reward minus the group's mean. If `scaled`, that is divided by the group's sample
/// standard deviation plus 1e-4.
std::vector<double> group_advantages(const std::vector<double>& rewards, bool scaled = true);

/// The result of `gae`, with one entry for each time step.
struct Estimates {
  std::vector<float> advantages{};
  std::vector<float> returns{};  ///< The critic's targets: advantage plus value.
};

/// Computes generalized advantage estimation over one segment of an episode. `last_value` is the
/// value of the state after the segment, which is 0 if the episode ended there.
Estimates gae(const std::vector<float>& rewards, const std::vector<float>& values, double gamma,
              double lambda, float last_value = 0);

}  // namespace rlrun::rl
