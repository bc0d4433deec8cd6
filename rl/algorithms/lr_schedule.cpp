#include "rl/algorithms/lr_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rlrun::rl {
namespace {

/// Returns the learning-rate decay factor. `done` is the fraction of the post-warm-up steps that
/// have been completed.
double decay_of(Schedule schedule, double done) {
  if (schedule == Schedule::cosine) return (1 + std::cos(std::numbers::pi * done)) / 2;
  return schedule == Schedule::linear ? 1 - done : 1;
}

}  // namespace

double learning_rate(const TrainerConfig& settings, std::int64_t max_steps, long step) {
  const std::int64_t warm_up = settings.lr_warmup_steps;
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
  };
  return settings.lr *
         (step < warm_up ? share(step, warm_up)
                         : decay_of(settings.schedule, share(step - warm_up, max_steps - warm_up)));
}

}  // namespace rlrun::rl
