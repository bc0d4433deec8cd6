#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "base/clock.hpp"

namespace rlrun::detail {

/// A thread-safe thread pool that starts its jobs in FIFO order, without holding the event loop's
/// lock. Threads are created on demand, and each one keeps the pool alive.
class Threads : public std::enable_shared_from_this<Threads> {
 public:
  /// `name`, a string literal, is what `rlrun stack` calls the threads.
  Threads(const char* name, std::size_t most) : name_(name), most_(most) {}

  /// Queues a job, which must not throw. If a new thread is needed but cannot be started, the job
  /// waits for an existing thread. This function throws instead in two cases: there is no thread,
  /// or the pool is unbounded (`most` is SIZE_MAX). An unbounded pool's jobs may wait for each
  /// other, so leaving one queued could deadlock.
  void post(Action job);
  /// Makes the threads exit whenever the queue is empty. Until this call idle threads stay alive,
  /// since a job may have started a child process that dies with its thread (PR_SET_PDEATHSIG).
  void close();

 private:
  void run();

  const char* name_;
  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Action> jobs_;
  std::size_t threads_ = 0;
  std::size_t busy_ = 0;
  bool is_closed_ = false;
};

}  // namespace rlrun::detail
