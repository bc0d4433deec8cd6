// A supervisor's restart limit and exponential back-off. It has no clock and does no I/O.
#pragma once

#include <deque>
#include <optional>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace rlrun::head {

class RestartBudget {
 public:
  /// A limit of `max_restarts` in any sliding window of length `within`, and the initial back-off.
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

  /// Charges one restart to the budget, or returns nothing if the budget is exhausted. Consecutive
  /// deaths caused by the loss of the same node, `lost_node`, are charged only once.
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
