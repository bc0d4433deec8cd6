// A supervisor's restart limit and exponential back-off. It has no clock and does no I/O.
#pragma once

#include <deque>
#include <optional>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace rlrun::head {

class RestartBudget {
 public:
  /// The restart policy's settings: the maximum number of restarts allowed in a sliding time
  /// window, the window's length, and the initial back-off delay.
  struct Spec {
    int max_restarts = 0;
    Duration within{};
    Duration backoff{};
  };
  /// A restart that the budget allows.
  struct Restart {
    int count = 0;  ///< The number of restarts within the window, including this one.
    Duration delay{};
  };

  explicit RestartBudget(Spec spec, std::deque<TimePoint> spent = {})
      : spec_(spec), spent_(std::move(spent)) {}

  /// Counts one restart against the limit, or returns nothing if the limit has been reached. If
  /// several actors in a row die because the same node (`lost_node`) was lost, they count only
  /// once.
  std::optional<Restart> spend(TimePoint now, NodeId lost_node = {});
  /// Returns the number of restarts within the current window.
  [[nodiscard]] int used(TimePoint now) const;
  void refill() { *this = RestartBudget(spec_); }
  [[nodiscard]] const std::deque<TimePoint>& spent() const { return spent_; }

 private:
  Spec spec_;
  std::deque<TimePoint> spent_;
  NodeId last_lost_node_{};
};

}  // namespace rlrun::head
