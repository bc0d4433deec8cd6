// What a supervisor does about a death. It has no clock and does no I/O.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace rlrun::head {

class RestartPolicy {
 public:
  enum class Strategy { one_for_one, one_for_all, rest_for_one };
  struct Spec {
    Strategy strategy = Strategy::one_for_one;
    int max_restarts = 0;
    Duration within{};
    Duration backoff{};
  };
  struct Decision {
    std::vector<ActorId> children;
    Duration delay{};
    int count = 0;  ///< Of the restarts within the window, this one included.
  };

  explicit RestartPolicy(Spec spec) : spec_(spec) {}

  void add(ActorId child) { children_.push_back(child); }
  void remove(ActorId child) { std::erase(children_, child); }
  [[nodiscard]] const std::vector<ActorId>& children() const { return children_; }
  [[nodiscard]] const Spec& spec() const { return spec_; }

  /// Nothing once the budget is spent.
  std::optional<Decision> on_death(ActorId failed, TimePoint now);

 private:
  Spec spec_;
  std::vector<ActorId> children_;
  std::deque<TimePoint> restarts_;
};

}  // namespace rlrun::head
