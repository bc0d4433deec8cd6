// Decides when to retry a broken connection, with exponential backoff, and when to give up. The
// policy reads no clock and does no I/O.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/clock.hpp"

namespace rlrun::link {

class ReconnectPolicy {
 public:
  /// Returns the delay before the next attempt to reconnect, or nothing (give up) once the
  /// connection has been broken for the duration `patience`. If the peer hung up, it had accepted
  /// the last attempt and may only have been paused, so that attempt's time does not count (S7).
  std::optional<Duration> after_break(TimePoint now, Duration patience, bool is_hang_up) {
    if (is_hang_up && attempt_start_ < now) broken_since_ += now - attempt_start_;
    broken_since_ = std::min(broken_since_, now);
    const Duration left = patience - (now - broken_since_);
    if (left <= Duration::zero()) return std::nullopt;
    const Duration pause =
        std::min(left, std::exchange(pause_, std::clamp(2 * pause_, kShortest, kLongest)));
    attempt_start_ = now + pause;
    return pause;
  }
  /// Resets the backoff. Call it when the peer responds, or when the caller stops retrying.
  void reset() { *this = {}; }

 private:
  static constexpr Duration kShortest = std::chrono::milliseconds(10);
  static constexpr Duration kLongest = std::chrono::milliseconds(250);

  TimePoint broken_since_ = kNever;
  TimePoint attempt_start_ = kNever;
  Duration pause_{};
};

}  // namespace rlrun::link
