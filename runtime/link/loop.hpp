// The event loop of a process: it decides which thread reads the links (the connections to other
// processes).
//
// 1. One lock guards the network and every protocol on it.
// 2. A thread that waits for a result reads the links itself, so a call wakes no other thread.
// 3. When no thread has read the links for a few milliseconds, a background I/O thread takes over.
//    So incoming messages are always read, and queued calls sent, whatever the program's own
//    threads do.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/link/network.hpp"
#include "runtime/link/rpc_client.hpp"
#include "runtime/link/wait_hook.hpp"

namespace rlrun::link {

class Loop {
 public:
  /// Creates the loop without an I/O thread. Until `start_io_thread`, events are handled only
  /// inside `wait`, and the process may still fork.
  explicit Loop(Credentials credentials) : network_(std::move(credentials)) {}
  ~Loop() { stop_io_thread(); }

  void start_io_thread();
  void stop_io_thread();
  /// Frees the thread and the descriptors of a loop that is no longer used, but cannot be
  /// destroyed. The descriptors stay if a thread still waits in it.
  void retire();

  /// Takes the loop's lock. Throws in a forked child, so that the child cannot use its parent's
  /// links (guarantee C6).
  [[nodiscard]] Lock lock() {
    if (is_forked_copy_) refuse_forked_copy();
    return Lock(mutex_);
  }

  /// The `pthread_atfork` handlers. The child closes its copies of the links, and never destroys
  /// the loop.
  void before_fork() { mutex_.lock(); }
  void after_fork(bool in_child);
  [[nodiscard]] bool is_forked_copy() const { return is_forked_copy_; }

  Network& network() { return network_; }

  /// Handles events until `done()`, which runs under the lock, is true or the deadline passes.
  /// Returns whether it became true.
  template <class Done>
  bool wait(Lock& lock, TimePoint deadline, const Done& done) {
    while (!done()) {
      const bool late = deadline != kNever && steady_now() >= deadline;
      step(lock, deadline);
      if (late) return done();
    }
    return true;
  }

  /// Waits as `wait` does, through this thread's `WaitHook` if it has one.
  template <class Done>
  bool block(Lock& lock, TimePoint deadline, const Done& done) {
    WaitHook* const hook = WaitHook::current();
    return hook != nullptr ? hook->wait(*this, lock, deadline, std::cref(done))
                           : wait(lock, deadline, done);
  }

  /// Wakes the threads that are blocked in `wait`, so that they check their conditions again. A
  /// message handler or a timer callback does not need to call it.
  void notify();

  /// Sends a request and returns its answer, or null if the deadline passes. Throws if the answer
  /// is a failure.
  wire::Kept<wire::Message> ask(RpcClient& service, const RpcClient::Build& build,
                                TimePoint deadline = kNever);

 private:
  void step(Lock& lock, TimePoint deadline);
  void run_io_thread();
  [[noreturn]] static void refuse_forked_copy();

  std::mutex mutex_;
  Network network_;
  bool is_forked_copy_ = false;
  bool reading_ = false;
  std::uint64_t steps_ = 0;  ///< How many times waiting threads have polled the connections.

  /// The number of waiting threads that sleep while another thread reads the connections.
  int followers_ = 0;
  std::condition_variable followers_wake_;

  enum class IoThread { watching, dormant, stopping };
  IoThread io_state_ = IoThread::watching;
  std::condition_variable io_wake_;
  std::jthread io_thread_;
};

}  // namespace rlrun::link
