// Time, and the interface through which protocols get it.
#pragma once

#include <rlrun/duration.hpp>

#include <chrono>
#include <functional>
#include <memory>

namespace rlrun {

using TimePoint = std::chrono::steady_clock::time_point;
inline constexpr TimePoint kNever = TimePoint::max();

inline TimePoint steady_now() { return std::chrono::steady_clock::now(); }

inline TimePoint later(TimePoint from, Duration wait) {
  return wait >= kNever - from ? kNever : from + wait;
}

inline TimePoint deadline_after(Duration wait) {
  return wait == forever ? kNever : later(steady_now(), wait);
}

/// A moment as a number, which means the same to every process of one host.
inline std::int64_t ticks_of(TimePoint time) { return Duration(time.time_since_epoch()).count(); }
inline TimePoint time_at(std::int64_t ticks) { return TimePoint(Duration(ticks)); }

inline double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

using Action = std::function<void()>;

/// Returns an action that runs `done` when it is run for the `count`th time.
inline Action countdown(std::size_t count, Action done) {
  return [state = std::make_shared<std::pair<std::size_t, Action>>(count, std::move(done))] {
    if (--state->first == 0) state->second();
  };
}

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
