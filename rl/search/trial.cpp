#include "rl/search/trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/os/environment.hpp"

namespace rlrun::rl {

Trial::Trial(long number, const Actor<TrialScheduler>& scheduler)
    : number_(number),
      scheduler_(scheduler),
      at_start_(scheduler.call<&TrialScheduler::search_state>().get()) {}

std::optional<Trial> Trial::of_this_process() {
  const auto number = numeric_variable(current_environment(), kVariable);
  if (!number) return std::nullopt;
  const auto scheduler = find<TrialScheduler>(TrialScheduler::kName);
  if (!scheduler)
    throw Error(fmt::format("{} is set, but no search runs on this cluster", kVariable));
  return Trial(static_cast<long>(*number), *scheduler);
}

std::string Trial::name_prefix() const {
  // Include the trial's restart count in the actor names, since actors from before the restart may
  // still exist.
  const std::string restarts = variable("RLRUN_INCARNATION").value_or("0");
  return fmt::format("trial{}{}.", number_, restarts == "0" ? "" : "r" + restarts);
}

bool Trial::has_rung_at(long step) const {
  return std::ranges::binary_search(at_start_.rungs, step);
}

bool Trial::was_stopped_at(long step) const {
  return at_start_.is_over(number_) && at_start_.latest_of(number_)->step == step;
}

bool Trial::goes_on(long step, bool is_last, const Metrics& metrics) const {
  if (!metrics.contains(at_start_.metric)) {
    std::vector<std::string> names;
    for (const auto& [name, value] : metrics) names.push_back(name);
    throw Error(fmt::format("search.metric is '{}', but step {} has only {}", at_start_.metric,
                            step, fmt::join(names, ", ")));
  }
  return scheduler_
      .call<&TrialScheduler::add>(Result{number_, step, metrics.at(at_start_.metric), is_last})
      .get();
}

}  // namespace rlrun::rl
