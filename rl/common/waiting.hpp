// Tools that let a driver's waits react to a stop request or to a deadline.
#pragma once

#include <rlrun/rlrun.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Polls a predicate every `interval`. Returns true once the predicate is true, or false if a stop
/// is requested first.
bool poll_until(const std::stop_token& done, const std::function<bool()>& holds,
                Duration interval = std::chrono::milliseconds(100));

/// A scope guard that calls `on_stop`, on the runtime's callback thread, `grace` after the run is
/// asked to stop. With it, the driver can block in one long `get` instead of polling for a stop.
/// That matters because `get` logs what it is waiting for only after a long wait (guarantee C5).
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

/// A watchdog that ends the process if the run is asked to stop but does not save its checkpoint in
/// time, as when a trainer hangs. The timeout is three times the longest step, and at least 20 s.
class StopDeadline {
 public:
  /// The callback `give_up` runs if shutdown times out. It reports what work is lost, and returns
  /// the process's exit status. That status is ignored if the Slurm job is to be requeued.
  explicit StopDeadline(std::function<int()> give_up);

  /// Records the end of a training step, because the shutdown timeout scales with the longest step.
  /// Time spent restoring a checkpoint counts toward the step that follows it.
  void note_lap();
  /// Pauses the shutdown watchdog while the driver or FSDP2 trainers write a checkpoint or the
  /// final model, so that the write can finish.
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
