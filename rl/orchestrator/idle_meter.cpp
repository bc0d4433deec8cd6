#include "rl/orchestrator/idle_meter.hpp"

#include <fmt/format.h>

namespace rlrun::rl {

std::string advice_for(const IdleTimes& times, double slots_in_use) {
  // Engines that have calls but fewer sequences than this share of their slots are not the limit.
  constexpr double kMostlyEmpty = 0.1;
  const double for_engines = times.trainers - times.scoring;
  const double for_trainers = times.engines - times.scoring;
  const double share_with_calls = 1 - times.engines / times.all;
  const char* advice = "give the engines more CPUs, GPUs or replicas";
  if (times.scoring > std::max(for_engines, for_trainers)) {
    advice = "give the rewards or the reference more CPUs, GPUs or replicas";
  } else if (for_engines <= for_trainers) {
    advice = "give the trainers more CPUs, GPUs or replicas";
  } else if (slots_in_use > 0 && slots_in_use < kMostlyEmpty * share_with_calls) {
    advice =
        "raise max_staleness or roles.rollout.concurrency, since steps wait for tools or for a few "
        "long episodes";
  }
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  return fmt::format(
      "The trainers stood idle for {} of the time and the engines for {}{}; for more speed, {}",
      percent(times.trainers / times.all), percent(times.engines / times.all),
      slots_in_use > 0 ? fmt::format(", with {} of their slots in use", percent(slots_in_use)) : "",
      advice);
}

void IdleMeter::Shared::change(int rollouts_by, int scorings_by) {
  const std::lock_guard lock(mutex);
  const TimePoint now = steady_now();
  const double seconds = in_seconds(now - std::exchange(since, now));
  times.all += seconds;
  if (rollouts == 0) times.engines += seconds;
  if (rollouts == 0 && scorings > 0) times.scoring += seconds;
  rollouts += rollouts_by;
  scorings += scorings_by;
}

Work IdleMeter::watch(Work work) const {
  const auto count = [this](const auto& ref, int rollouts, int scorings) {
    shared_->change(rollouts, scorings);
    ref.on_ready([shared = shared_, rollouts, scorings](const auto& /*ready*/) {
      shared->change(-rollouts, -scorings);
    });
  };
  count(work.samples, 1, 0);
  work.scores ? count(*work.scores, 0, 1) : count(work.rewards, 0, 1);
  if (work.reference) count(*work.reference, 0, 1);
  return work;
}

IdleTimes IdleMeter::lap(double trainers) const {
  shared_->change(0, 0);
  const std::lock_guard lock(shared_->mutex);
  shared_->times.trainers = trainers;
  return std::exchange(shared_->times, {});
}

}  // namespace rlrun::rl
