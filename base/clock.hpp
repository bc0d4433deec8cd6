// Time utilities, and the `Clock` interface through which code reads the time and sets timers.
#pragma once

#include <rlrun/duration.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

namespace rlrun {

using TimePoint = std::chrono::steady_clock::time_point;
inline constexpr TimePoint kNever = TimePoint::max();

/// Reads the host's monotonic clock, which keeps running while a process is stopped. Only the
/// leases that nodes renew with heartbeats need this clock; deadlines use `steady_now`.
inline TimePoint monotonic_now() { return std::chrono::steady_clock::now(); }

namespace detail {
/// The time for which this process was paused, as measured by the thread that `discount_pauses`
/// starts.
struct Pauses {
  std::atomic<Duration> total{};
  /// An upper bound on the time that `steady_now` returns. A background thread raises it
  /// periodically. Right after this process resumes from a pause, the bound keeps the clock from
  /// jumping ahead until the pause has been measured.
  std::atomic<TimePoint> horizon{kNever};
};
inline constinit Pauses pauses;
}  // namespace detail

/// Reads the clock that all deadlines use. After `discount_pauses`, it leaves out the time for
/// which this process was stopped (guarantee S7).
inline TimePoint steady_now() {
  const TimePoint horizon = detail::pauses.horizon.load(std::memory_order_acquire);
  return std::min(monotonic_now() - detail::pauses.total.load(std::memory_order_relaxed), horizon);
}

/// Makes `steady_now` leave out pauses of this process, as by SIGSTOP. It starts a thread that
/// wakes periodically and counts a late wake-up as a pause. A pause still advances `steady_now` by
/// up to half a second. A nonzero `node_timeout` also caps that advance at a fifth of the timeout.
/// A second call does nothing. A forked child uses the monotonic clock until it calls this
/// function.
void discount_pauses(Duration node_timeout = {});

/// Returns `from + wait`, saturating at `kNever`.
inline TimePoint later(TimePoint from, Duration wait) {
  return wait >= kNever - from ? kNever : from + wait;
}

inline TimePoint deadline_after(Duration wait) {
  return wait == forever ? kNever : later(steady_now(), wait);
}

/// Returns `time` in nanoseconds. Values from `monotonic_now` are comparable between the processes
/// of one host.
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

/// A time source and executor. It runs its owner's actions one at a time, and never from inside one
/// of its own member functions.
class Clock {
 public:
  virtual ~Clock() = default;
  /// `now` returns the time used for deadlines and timer delays, like `steady_now`. `monotonic`
  /// returns a time that keeps advancing while the process is paused, like `monotonic_now`.
  [[nodiscard]] virtual TimePoint now() const = 0;
  [[nodiscard]] virtual TimePoint monotonic() const { return now(); }
  virtual void after(Duration delay, Action action) = 0;
  /// Queues `action` to run soon. Unlike the clock's other functions, it is thread-safe.
  virtual void post(Action action) = 0;
};

}  // namespace rlrun
