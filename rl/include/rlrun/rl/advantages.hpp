// How much better than expected an episode, or a step of one, went.
#pragma once

#include <vector>

namespace rlrun::rl {

/// Each reward less the group's mean. If `scaled`, over the group's sample deviation plus 1e-4.
std::vector<double> group_advantages(const std::vector<double>& rewards, bool scaled = true);

struct Estimates {
  std::vector<float> advantages{};
  std::vector<float> returns{};  ///< What the critic should have said.
};

/// Generalized advantage estimation over one stretch of an episode. `last_value` is the value of
/// the state after it, which is 0 if the episode ended there.
Estimates gae(const std::vector<float>& rewards, const std::vector<float>& values, double gamma,
              double lambda, float last_value = 0);

}  // namespace rlrun::rl
