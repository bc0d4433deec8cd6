// Waits of a driver that have a deadline, and that hear a request to stop.
#pragma once

#include <rlrun/rlrun.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Returns true once `holds()`, or false if `done` comes first.
bool poll_until(const std::stop_token& done, const std::function<bool()>& holds,
                Duration interval = std::chrono::milliseconds(100));

/// For as long as it lasts, a thread looks for a request to stop, and runs `on_stop` after `grace`.
/// With it a wait can be one long `get`, which says what it waits for (C5).
class StopWatcher {
 public:
  StopWatcher(const Session& session, Action on_stop, Duration grace = {});

 private:
  std::jthread thread_;
};

/// Ends the process when a stop has been requested and the run does not get to its checkpoint, as
/// when a trainer hangs. The run has three times its longest step for that, and at least 20 s.
class StopDeadline {
 public:
  /// `give_up` says what is lost, and returns the exit status unless the job is to requeue.
  explicit StopDeadline(std::function<int()> give_up);

  /// A step has ended, or a restore.
  void note_lap();
  /// While the driver writes a checkpoint, it waits for no other process.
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
