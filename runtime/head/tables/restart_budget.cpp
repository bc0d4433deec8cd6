#include "runtime/head/tables/restart_budget.hpp"

#include <algorithm>

namespace rlrun::head {
namespace {

/// The cap on the exponential back-off, unless the initial back-off is already longer.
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

std::optional<RestartBudget::Restart> RestartBudget::spend(TimePoint now, NodeId lost_node) {
  if (lost_node == NodeId{} || lost_node != last_lost_node_) {
    while (!spent_.empty() && now - spent_.front() >= spec_.within) spent_.pop_front();
    if (std::ssize(spent_) >= spec_.max_restarts) return std::nullopt;
    spent_.push_back(now);
    last_lost_node_ = lost_node;
  }
  const int count = static_cast<int>(spent_.size());
  return Restart{count, delay_before(count, spec_.backoff)};
}

int RestartBudget::used(TimePoint now) const {
  return static_cast<int>(
      std::ranges::count_if(spent_, [&](TimePoint then) { return now - then < spec_.within; }));
}

}  // namespace rlrun::head
