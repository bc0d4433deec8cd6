// How often, and how soon, a supervisor restarts. It has no clock and does no I/O.
#pragma once

#include <deque>
#include <optional>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace rlrun::head {

class RestartBudget {
 public:
  struct Spec {
    int max_restarts = 0;
    Duration within{};
    Duration backoff{};
  };
  struct Restart {
    int count = 0;  ///< Of those within the window, this one included.
    Duration delay{};
  };

  explicit RestartBudget(Spec spec, std::deque<TimePoint> spent = {})
      : spec_(spec), spent_(std::move(spent)) {}

  /// Nothing once the budget is spent. All deaths with one `lost_node` count as one.
  std::optional<Restart> spend(TimePoint now, NodeId lost_node = {});
  /// How many restarts count against it.
  [[nodiscard]] int used(TimePoint now) const;
  void refill() { *this = RestartBudget(spec_); }
  [[nodiscard]] const std::deque<TimePoint>& spent() const { return spent_; }

 private:
  Spec spec_;
  std::deque<TimePoint> spent_;
  NodeId last_lost_node_{};
};

}  // namespace rlrun::head
