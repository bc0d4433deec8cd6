#pragma once

#include <algorithm>
#include <chrono>

#include "base/clock.hpp"

namespace rlrun::link {

/// Decides whether a wait starts by spinning, and whether the spin yields its core.
///
/// 1. After k spins in a row that found nothing, the next 2^k - 1 waits, at most 255, do not spin.
/// 2. With more waiting processes than cores, a spin yields, so that they take turns. That costs a
///    fraction of a sleep and a wake-up.
/// 3. A process that computes keeps a yielded core for a whole time slice, whereas a sleeper would
///    preempt it. So after a long yield, spins do not yield for 50 times as long.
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

  [[nodiscard]] bool may_yield(TimePoint now) const { return now >= no_yield_until_; }
  /// Returns whether another waiting process ran during the last yield.
  [[nodiscard]] bool shares_core() const { return shares_core_; }

  void record_yield(TimePoint start, TimePoint end) {
    const Duration taken = end - start;
    shares_core_ = taken > kEmptyYield && taken < kLongYield;
    if (taken >= kLongYield) no_yield_until_ = end + std::min<Duration>(50 * taken, kLongestBan);
  }

 private:
  static constexpr unsigned kMaxMisses = 8;
  static constexpr std::chrono::nanoseconds kEmptyYield{1500};
  static constexpr std::chrono::microseconds kLongYield{500};
  static constexpr std::chrono::milliseconds kLongestBan{500};

  unsigned misses_ = 0;
  unsigned skips_ = 0;
  bool shares_core_ = false;
  TimePoint no_yield_until_{};
};

}  // namespace rlrun::link
