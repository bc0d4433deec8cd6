// Runs a worker's calls on its threads.
//
// 1. The user's code runs without the event loop's lock.
// 2. A thread runs an ordinary method to its end, and a coroutine up to its next suspension
//    (guarantee C7). It alternates between starting new calls and resuming coroutines, so neither
//    starves the other.
// 3. A call's answer is flushed before the thread runs more of the user's code, which might crash
//    this process.
#pragma once

#include "actors/worker/open_coroutine.hpp"
#include "actors/worker/snapshots.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {

class CallRunner {
 public:
  /// `title` is the worker's name in error messages.
  CallRunner(Process& process, DaemonLink& daemon, Instance& instance,
             wire::StartWorker::Reader start, const std::string& title);

  [[nodiscard]] link::Handler& inbox() { return inbox_; }
  [[nodiscard]] const worker::Activity& activity() const { return activity_; }
  /// Restores the actor from its last snapshot, if it has `Options::snapshot`.
  void restore(wire::Snapshot::Reader snapshot) {
    if (snapshots_) snapshots_->restore(snapshot);
  }
  /// Runs calls on the calling thread, and never returns.
  [[noreturn]] void run();

 private:
  /// The state of one thread that runs calls.
  struct Thread {
    link::Lock lock;
    /// The id of this thread's current call, in memory that is shared with the node daemon.
    CallId& slot;
    TimePoint now{};  ///< The last time at which this thread started, resumed or finished a call.
    std::vector<coroutines::Continuation> turn{};
  };

  void await_work(Thread& thread);
  void start_call(Thread& thread);
  void start_coroutine(Thread& thread, worker::IncomingCall& call, const Callable& method);
  void resume_coroutine(Thread& thread);
  /// Handles a coroutine that has just suspended or finished: records the suspension, or sends the
  /// result to the caller. Like `conclude`, it must be called without the event loop's lock, and it
  /// returns with that lock held.
  void end_turn(Thread& thread, OpenCoroutine& coroutine);
  /// Sends a method's return value or exception to its caller.
  void conclude(Thread& thread, worker::OpenCall& call, std::uint32_t lane, refs::Outcome outcome);

  Process& process_;
  DaemonLink& daemon_;
  Instance& instance_;
  std::span<CallId> unused_slots_;
  worker::Inbox inbox_;
  std::optional<Snapshots> snapshots_;
  worker::Activity activity_{steady_now()};
  coroutines::RunQueue run_queue_;
  std::list<OpenCoroutine> coroutines_;
};

}  // namespace rlrun::detail
