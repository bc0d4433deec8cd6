// Time, and the interface through which protocols get it.
#pragma once

#include <rlrun/duration.hpp>

#include <chrono>
#include <functional>

namespace rlrun {

using TimePoint = std::chrono::steady_clock::time_point;
inline constexpr TimePoint kNever = TimePoint::max();

inline TimePoint steady_now() { return std::chrono::steady_clock::now(); }

inline TimePoint deadline_after(Duration wait) {
  if (wait == forever) return kNever;
  const TimePoint now = steady_now();
  return wait >= kNever - now ? kNever : now + wait;
}

inline double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

using Action = std::function<void()>;

/// Runs its owner's actions one at a time, and never from inside one of these functions.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual TimePoint now() const = 0;
  virtual void after(Duration delay, Action action) = 0;
  /// Runs `action` soon. This alone may be called from any thread.
  virtual void post(Action action) = 0;
};

}  // namespace rlrun
