// Tools that let a driver's waits react to a stop request or to a deadline.
#pragma once

#include <rlrun/rlrun.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Polls `holds` and returns true once it is true. Returns false if `done` is signalled first.
bool poll_until(const std::stop_token& done, const std::function<bool()>& holds,
                Duration interval = std::chrono::milliseconds(100));

/// A guard that calls `on_stop`, on the thread for callbacks, a `grace` period after a stop
/// request. The driver can then block in one long `get`, which reports what it waits for (guarantee C5).
class StopWatcher {
 public:
  StopWatcher(const Session& session, Action on_stop, Duration grace = {});
  StopWatcher(const StopWatcher&) = delete;
  ~StopWatcher();

 private:
  /// What the callbacks share with the guard. They may outlive it, and then find no action.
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
  /// `give_up` reports what is lost and returns the exit status, which is used unless the job is to
  /// be requeued.
  explicit StopDeadline(std::function<int()> give_up);

  /// Records that a step has ended. Its time includes any restore before it.
  void note_lap();
  /// Suspends the deadline while the driver writes a checkpoint, since that write waits for no
  /// other process.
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
