// The source of the sequence numbers that order placement groups, supervisors and actors.
//
// One counter serves all three, because the scheduler's queue mixes actors and placement groups,
// and a supervisor's list of children mixes actors and supervisors. The counter is not journaled: a
// restarted head advances it past every restored number.
#pragma once

#include <algorithm>
#include <cstdint>

namespace rlrun::head {

class OrderCounter {
 public:
  std::uint64_t next() { return ++last_; }
  /// Advances the counter, so that every number it issues from now on is greater than `order`.
  void advance_past(std::uint64_t order) { last_ = std::max(last_, order); }

 private:
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::head
