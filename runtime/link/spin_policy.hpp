#pragma once

#include <algorithm>
#include <chrono>

namespace rlrun::link {

/// Decides whether a wait starts by spinning. Spinning wins when the peer has a core of its own,
/// but only delays the peer when cores are scarce. So after k spins in a row that found nothing,
/// the next 2^k - 1 waits, at most 255, do not spin.
class SpinPolicy {
 public:
  static constexpr std::chrono::microseconds kLimit{50};

  bool should_spin() {
    if (skips_ == 0) return true;
    --skips_;
    return false;
  }

  void record(bool hit) {
    misses_ = hit ? 0 : std::min(misses_ + 1, kMaxMisses);
    skips_ = (1U << misses_) - 1;
  }

 private:
  static constexpr unsigned kMaxMisses = 8;

  unsigned misses_ = 0;
  unsigned skips_ = 0;
};

}  // namespace rlrun::link
