#include "runtime/head/restart_policy.hpp"

#include <algorithm>

namespace rlrun::head {
namespace {

/// Doubling stops here, unless the first back-off is longer already.
constexpr Duration kLongestDoubling = std::chrono::seconds(10);
constexpr Duration kLongestBackoff = std::chrono::hours(24 * 365);

Duration delay_before(int restart, Duration backoff) {
  if (restart == 1) return {};
  Duration delay = std::min(backoff, kLongestBackoff);
  for (int i = 2; i < restart && delay < kLongestDoubling; ++i) {
    delay = std::min(2 * delay, kLongestDoubling);
  }
  return delay;
}

}  // namespace

std::optional<RestartPolicy::Decision> RestartPolicy::on_death(ActorId failed, TimePoint now) {
  while (!restarts_.empty() && now - restarts_.front() >= spec_.within) restarts_.pop_front();
  const int count = static_cast<int>(restarts_.size()) + 1;
  if (count > spec_.max_restarts) return std::nullopt;
  restarts_.push_back(now);

  Decision decision{{failed}, delay_before(count, spec_.backoff), count};
  if (spec_.strategy == Strategy::one_for_all) decision.children = children_;
  if (spec_.strategy == Strategy::rest_for_one) {
    decision.children.assign(std::ranges::find(children_, failed), children_.end());
  }
  return decision;
}

}  // namespace rlrun::head
