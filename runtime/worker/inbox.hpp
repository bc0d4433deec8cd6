// A worker's queue of incoming calls. A state machine: it does no I/O but through its links.
//
// 1. Calls come out in the order they arrived, each once the head knows that this process holds
//    the objects in its arguments.
// 2. A result leaves when every ref in it has settled.
// 3. A call that is cancelled before it is taken never starts.
// 4. A call that passes its limit is answered at once and asked to stop. Until it has, callers hold
//    back new calls, which would be lost if the process has to be killed.
#pragma once

#include <atomic>
#include <deque>
#include <set>
#include <span>

#include "runtime/refs/reply_cache.hpp"

namespace rlrun::worker {

/// A call as the worker has received it.
struct IncomingCall {
  CallId id;
  std::uint64_t method = 0;
  std::uint64_t signature_hash = 0;
  int attempt = 0;
  refs::Value arguments;
};

/// The state of one thread that runs calls.
struct Runner {
  explicit Runner(CallId& slot) : running(slot) {}

  CallId& running;  ///< A shared-memory slot that the daemon reads if this process dies.
  CallId call;      ///< The current call. Unlike `running`, it stays set until it is answered.
  std::string_view method;
  TimePoint deadline = kNever;
  bool overdue = false;
  std::atomic<bool> cancelled = false;  ///< The call's code reads this without the lock.
};

/// The link handler that queues a worker's calls for its runners, enforces cancellation and the
/// call limit, and sends the answers.
class Inbox final : public link::Handler {
 public:
  /// How long an overdue call has to stop before the process is killed.
  static constexpr std::chrono::seconds kTimeToObey{1};

  struct Spec {
    std::string title;  ///< The worker's name in errors, such as "judge on node2".
    Duration retention{};
    Duration call_limit{};      ///< Zero means no limit.
    std::span<CallId> running;  ///< A slot for each runner.
    /// Called to have this process killed, with the cause of death, if an overdue call does not
    /// stop.
    std::function<void(const std::string&)> on_stuck;
  };

  Inbox(link::Io& io, refs::Holds& holds, IdSource& ids, Spec spec)
      : io_(io), holds_(holds), spec_(std::move(spec)), answers_(io, ids, spec_.retention) {}

  [[nodiscard]] bool has_call() const {
    return !calls_.empty() && (unrecorded_.empty() || *unrecorded_.begin() > taken_);
  }
  /// Adds a runner, which lasts as long as the inbox.
  Runner& add_runner() { return runners_.emplace_back(spec_.running[runners_.size()]); }
  /// Takes the next call for `runner`; `has_call` must be true. Returns nothing if that call was
  /// cancelled or has lost an argument, in which case it has been answered.
  std::optional<IncomingCall> take(Runner& runner);
  /// Records that the user's code for the runner's call has returned.
  void finish(Runner& runner);
  /// Answers the runner's call, after `finish`. Does nothing for an overdue call, which has been
  /// answered already.
  void answer(Runner& runner, refs::Outcome outcome);
  refs::ReplyCache& answers() { return answers_; }

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { answers_.on_closed(link); }

 private:
  void cancel(CallId call);
  void answer_when_ready(CallId call, refs::Outcome outcome);
  void set_alarm(TimePoint when);
  void check_limits();
  void tell_whether_stuck();

  link::Io& io_;
  refs::Holds& holds_;
  Spec spec_;
  refs::ReplyCache answers_;
  std::deque<IncomingCall> calls_;
  std::deque<Runner> runners_;
  std::set<CallId> cancelled_;  ///< Cancellations, which apply to calls that are not yet taken.
  std::uint64_t taken_ = 0;
  /// The calls whose arguments' holds the head has not recorded yet. Each is identified by its
  /// position among all calls ever received.
  std::set<std::uint64_t> unrecorded_;
  /// When the running calls are next checked against the call limit. They share one timer, since a
  /// timer for each call would pile up.
  TimePoint alarm_ = kNever;
  int overdue_ = 0;
};

}  // namespace rlrun::worker
