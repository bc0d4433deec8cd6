#include "rl/environments/users_advantages.hpp"

#include "rl/common/json.hpp"

namespace rlrun::rl {

void give_users_advantages(Batch& batch, const std::string& target, PythonProcess& helper) {
  for (Experience& group : batch.groups) {
    json::array lengths;
    json::array figures;
    for (const Episode& episode : group.samples.episodes) {
      lengths.emplace_back(episode.policy_tokens());
      figures.push_back(json::value_from(episode.figures));
    }
    group.advantages = json::value_to<std::vector<double>>(
        helper.call({"environments.advantages.compute",
                     {{"target", target},
                      {"rewards", json::value_from(group.rewards)},
                      {"lengths", lengths},
                      {"figures", figures},
                      {"step", batch.step}}}));
  }
}

}  // namespace rlrun::rl
