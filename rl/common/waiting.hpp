// Tools that let a driver's waits react to a stop request or to a deadline.
#pragma once

#include <rlrun/rlrun.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Polls the predicate `holds` until it is true, and then returns true. Returns false if `done` is
/// signalled first.
bool poll_until(const std::stop_token& done, const std::function<bool()>& holds,
                Duration interval = std::chrono::milliseconds(100));

/// A guard that calls `on_stop` on the runtime's callback thread, once `grace` has passed since a
/// stop request. It lets the driver block in one long `get`, instead of polling for a stop between
/// short ones. Only a long `get` logs what it is waiting for (guarantee C5).
class StopWatcher {
 public:
  StopWatcher(const Session& session, Action on_stop, Duration grace = {});
  StopWatcher(const StopWatcher&) = delete;
  ~StopWatcher();

 private:
  /// The state that the `StopWatcher` shares with its callbacks. A callback that runs after the
  /// watcher is destroyed finds `on_stop` empty, and does nothing.
  struct Shared {
    std::mutex mutex;
    Action on_stop;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Ref<void> request_;
};

/// A watchdog that ends the process if the run does not reach its checkpoint after a stop request,
/// as when a trainer hangs. The limit is three times the longest step, and at least 20 s.
class StopDeadline {
 public:
  /// `give_up` is called when the deadline passes. It reports which work is lost, and returns the
  /// process's exit status. That status is ignored if the Slurm job is to be requeued.
  explicit StopDeadline(std::function<int()> give_up);

  /// Records that a training step has ended, to track the longest step. A step's duration includes
  /// any checkpoint restore before it.
  void note_lap();
  /// Suspends the deadline while the driver writes a checkpoint. That write cannot hang on another
  /// process, so it is allowed to finish.
  void set_writing(bool is_writing);

 private:
  void watch(const std::stop_token& done);

  std::function<int()> give_up_;
  std::mutex mutex_;
  TimePoint lap_start_ = steady_now();
  Duration longest_lap_{};
  bool is_writing_ = false;
  std::jthread thread_;
};

}  // namespace rlrun::rl
