// The life of a worker's calls, apart from running them: an `Executor` takes each call from here,
// and gives back its outcome.
//
// 1. The user's code might crash this process. So before the thread runs more of it, a call's
//    answer is flushed, or else is in the log of unsent answers. Only those of short calls from
//    other nodes wait there, for the next calls' answers or until the I/O thread takes over.
// 2. Only the worker itself answers. A forked child that returns from a method exits (C6).
#pragma once

#include "actors/worker/snapshots.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {

class CallServer {
 public:
  /// A worker that has more calls queued checks for incoming messages after any call that took
  /// longer than this, since a queued call may have been cancelled meanwhile. While it runs
  /// coroutines, it checks at this interval.
  static constexpr std::chrono::microseconds kLongCall{100};

  CallServer(Process& owner, DaemonLink& daemon, wire::StartWorker::Reader start);

  /// Has `executor` save the actor's state after each call.
  Snapshots& keep_snapshots(Executor& executor);
  /// Returns a new thread's slot for the id of its current call, in memory that is shared with the
  /// node daemon. The caller must hold the event loop's lock, as for `take`.
  CallId& claim_slot();
  /// Starts the next call, which must be available. Returns nothing if that call has failed
  /// instead.
  std::optional<worker::IncomingCall> take(CallId& slot);
  /// Fails a call that was taken, but cannot be run.
  void refuse(worker::OpenCall& call, const Failure& why);
  /// Sends a method's result or exception to its caller, and returns the time. `lock` must be
  /// unlocked, and is locked on return. Only a snapshot makes it wait.
  TimePoint conclude(link::Lock& lock, worker::OpenCall& call, std::uint32_t lane,
                     refs::Outcome outcome);
  /// Returns the last lines of this worker's stderr, quoted for an error message. Call it without
  /// the event loop's lock.
  std::string last_lines() { return daemon_.last_lines(); }
  [[nodiscard]] bool has_snapshots() const { return snapshots_.has_value(); }
  /// Exits if this process is a child that the user's code has forked.
  void end_if_forked(const refs::Outcome& outcome) const;

  Process& process;
  const std::string title;  ///< The worker's name in errors, such as "trainer/0 on node2".
  worker::Inbox inbox;
  worker::Activity activity{steady_now()};

 private:
  DaemonLink& daemon_;
  wire::UnsentAnswers& unsent_;
  std::span<CallId> unused_slots_;
  std::optional<Snapshots> snapshots_;
};

}  // namespace rlrun::detail
