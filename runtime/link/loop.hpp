// Who reads a process's links.
//
// 1. One lock guards the network and every protocol on it.
// 2. A thread that waits reads the links itself, so no other thread is woken on a call's path.
// 3. When no thread has done so for a tick, the I/O thread takes over. Links are therefore always
//    drained, and held calls sent, whatever the program's own threads do.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/link/network.hpp"
#include "runtime/link/rpc_client.hpp"

namespace rlrun::link {

class Loop {
 public:
  /// Without an I/O thread, things happen only inside `wait`, and the process may still fork.
  explicit Loop(Credentials credentials) : network_(std::move(credentials)) {}
  ~Loop() { stop_io_thread(); }

  void start_io_thread();
  void stop_io_thread();

  /// Throws in a forked child, which thereby cannot use any protocol (C6).
  [[nodiscard]] Lock lock() {
    if (is_forked_copy_) refuse_forked_copy();
    return Lock(mutex_);
  }

  /// For `pthread_atfork`. The child closes its copies of the links, and never destroys this.
  void before_fork() { mutex_.lock(); }
  void after_fork(bool in_child);
  [[nodiscard]] bool is_forked_copy() const { return is_forked_copy_; }

  Network& network() { return network_; }

  /// Returns whether `done()`, which runs under the lock, became true by the deadline.
  template <class Done>
  bool wait(Lock& lock, TimePoint deadline, const Done& done) {
    while (!done()) {
      const bool late = deadline != kNever && steady_now() >= deadline;
      step(lock, deadline);
      if (late) return done();
    }
    return true;
  }

  /// Makes waiting threads look again. Changes made by a handler or a timer need no such call.
  void notify();

  /// Waits for the answer, and throws it if it is a failure. Nothing if the deadline passes.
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
  std::uint64_t steps_ = 0;  ///< How often a waiting thread has read the links.

  int followers_ = 0;  ///< Threads that wait while another one reads.
  std::condition_variable followers_wake_;

  enum class IoThread { watching, dormant, stopping };
  IoThread io_state_ = IoThread::watching;
  std::condition_variable io_wake_;
  std::jthread io_thread_;
};

}  // namespace rlrun::link
