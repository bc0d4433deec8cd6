#include "simulation/world.hpp"

namespace rlrun::simulation {

namespace {

/// More than even the largest cluster takes, if nothing goes round in circles.
constexpr std::uint64_t kMaxStepsAtOneTime = 20'000'000;

}  // namespace

bool World::run(Duration limit, const std::function<bool()>& done) {
  const TimePoint end = now() + limit;
  for (;;) {
    for (const std::uint64_t first = steps_; step(); ++steps_) {
      require(steps_ - first < kMaxStepsAtOneTime, "time stands still");
    }
    if (done()) return true;
    if (now() >= end) return false;
    const TimePoint event = events_.empty() ? kNever : events_.begin()->first;
    host.advance(std::max(std::min({end, event, host.next_timer()}) - now(), Duration::zero()));
  }
}

bool World::step() {
  if (!ambushes_.empty() && ambushes_.begin()->first <= steps_) {
    ambushes_.extract(ambushes_.begin()).mapped()();
    return true;
  }
  const bool is_due = !events_.empty() && events_.begin()->first <= now();
  if (!(is_due && one_in(2)) && host.step(any())) return true;
  if (is_due) events_.extract(events_.begin()).mapped()();
  return is_due;
}

}  // namespace rlrun::simulation
