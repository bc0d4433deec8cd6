// Runs a worker's calls on its threads.
//
// 1. The user's code runs without the loop's lock.
// 2. A thread runs a plain call to its end, and a coroutine up to its next suspension (guarantee C7). New
//    calls and coroutines that can go on take turns, so neither starves the other.
// 3. An answer is flushed before the thread runs anything else, which might kill this process.
#pragma once

#include "actors/worker/open_coroutine.hpp"
#include "actors/worker/snapshots.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {

class CallRunner {
 public:
  /// `title` names the worker in errors.
  CallRunner(Process& process, DaemonLink& daemon, Instance& instance,
             wire::StartWorker::Reader start, const std::string& title);

  [[nodiscard]] link::Handler& inbox() { return inbox_; }
  [[nodiscard]] const worker::Activity& activity() const { return activity_; }
  /// Restores the actor from its last snapshot, if it has `Options::snapshot`.
  void restore(wire::Snapshot::Reader snapshot) {
    if (snapshots_) snapshots_->restore(snapshot);
  }
  /// Makes this thread one of those that run calls.
  [[noreturn]] void run();

 private:
  /// The state of one thread that runs calls.
  struct Thread {
    link::Lock lock;
    CallId& slot;     ///< Names its current call in the memory that the daemon shares.
    TimePoint now{};  ///< When its current turn began, or the last call in it ended.
    std::vector<coroutines::Continuation> turn{};
  };

  void await_work(Thread& thread);
  void start_call(Thread& thread);
  void start_coroutine(Thread& thread, worker::IncomingCall& call, const Callable& method);
  void resume_coroutine(Thread& thread);
  /// Suspends or concludes a coroutine after its turn. This and `conclude` begin without the lock,
  /// and take it.
  void end_turn(Thread& thread, OpenCoroutine& coroutine);
  /// Answers a call whose code has ended.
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
