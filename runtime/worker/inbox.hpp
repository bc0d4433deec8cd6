// A worker's queue of incoming calls, and its table of open calls (those in progress). It does I/O
// only through `link::Io`.
//
// 1. Calls start in the order they arrived. Each waits until this process's holds on the objects in
//    its arguments are recorded, and fewer than `max_open_calls` are open.
// 2. A result or a stream's item is sent once every ref in it has settled.
// 3. A call that is cancelled while it is queued never starts. A stream that nobody reads any more
//    counts as cancelled.
// 4. A call that exceeds its time limit fails at once and is asked to stop. Until it has stopped,
//    callers send no new calls, which would be lost if the process has to be killed.
// 5. If the process dies, only the calls whose code was running count as possible causes; suspended
//    coroutines do not.
#pragma once

#include <deque>
#include <set>
#include <span>

#include "base/timers.hpp"
#include "runtime/coroutines/cancel_scope.hpp"
#include "runtime/refs/reply_cache.hpp"
#include "runtime/wire/unsent_answers.hpp"

namespace rlrun::worker {

/// The state of a call in progress. It is kept until the user's code has finished and the result
/// has been sent.
struct OpenCall {
  CallId id;
  std::string_view method;
  coroutines::CancelScope scope;
  /// Points to the shared-memory slot in which the thread that is running this call stores the
  /// call's id. It is set only while a thread runs the call's code. If this process dies, the node
  /// daemon reads the slots to learn which calls were running.
  CallId* slot = nullptr;
  /// The timer for the call's time limit or, once that has passed, for the grace period in which
  /// the call must stop.
  Timers::Id timer{};
  bool is_overdue = false;
  bool is_stream = false;
  /// The number of times that this timed-out call was given more time to stop, because it was
  /// suspended while another call occupied the thread.
  int reprieves = 0;
  /// The future that a generator awaits while its reader has too many unconsumed items.
  refs::FuturePtr room;
};

/// A call as the worker has received it.
struct IncomingCall {
  CallId id;
  std::uint64_t method = 0;
  std::uint64_t signature_hash = 0;
  int attempt = 0;
  refs::Value arguments;
  std::string declaration;
  /// The state of the started call. It is set by `Inbox::take`, and valid until `Inbox::answer`.
  OpenCall* open = nullptr;
};

/// Receives a worker's incoming calls and queues them for its threads. It also enforces
/// cancellation and call timeouts, and sends back results and stream items.
class Inbox final : public link::Handler {
 public:
  /// The grace period that a timed-out call has to stop before the process is killed. For a
  /// suspended coroutine, the period starts when it next resumes, since another call may occupy the
  /// thread until then.
  static constexpr std::chrono::seconds kTimeToObey{1};

  struct Spec {
    std::string title;  ///< The worker's name in errors, such as "judge on node2".
    Duration retention{};
    Duration call_limit{};  ///< The time limit of each call. Zero means no limit.
    std::size_t max_open_calls = 1;
    /// A callback that kills this process when a timed-out call does not stop. Its argument is the
    /// cause of death to report.
    std::function<void(const std::string&)> on_stuck;
  };

  Inbox(link::Io& io, link::RpcClient& directory, refs::Holds& holds, IdSource& ids, Spec spec);

  /// Starts an overdue call's grace period at once, even if the call is suspended. This is for
  /// asyncio, where code that belongs to no call can keep a call from ever resuming.
  void start_grace_while_suspended() { starts_grace_while_suspended_ = true; }

  [[nodiscard]] bool has_call() const {
    return !calls_.empty() && open_.size() < spec_.max_open_calls &&
           (unrecorded_.empty() || *unrecorded_.begin() > taken_);
  }
  /// Dequeues the next call and marks it as started; a call must be available. Its id is written to
  /// `slot`, where this thread publishes the call that it is running. If the call was cancelled or
  /// one of its arguments was freed, this fails the call and returns nullopt.
  std::optional<IncomingCall> take(CallId& slot);
  /// `suspend` records that the call's coroutine is suspended. `resume` records that it is running
  /// again, and writes the call's id to `slot`, where the thread publishes its current call.
  void suspend(OpenCall& call);
  void resume(OpenCall& call, CallId& slot);
  /// Records that the user's code for the call has ended.
  void finish(OpenCall& call);
  /// Sends `outcome` to the caller and forgets the call. Call `finish` first. If the call has timed
  /// out, its caller already got a timeout error, and `outcome` is discarded.
  void answer(OpenCall& call, refs::Outcome outcome);

  /// Writes the outcome into `log`, if its message may wait for the answers of the next calls: it
  /// is a small result for another node, and another call is queued. Returns the link on which it
  /// may wait, or a null id. Call it just before `answer`.
  LinkId log_unsent(const OpenCall& call, const refs::Outcome& outcome, wire::UnsentAnswers& log);

  /// Opens the stream of items for a generator call. The call is cancelled if its caller has gone.
  void open_stream(OpenCall& call);
  /// Sends the next item of a streaming call. Returns null if the generator may continue at once.
  /// Otherwise it returns a future for the generator to await, which fails if the item cannot be
  /// sent.
  refs::FuturePtr emit(OpenCall& call, refs::Value item);

  refs::ReplyCache& answers() { return answers_; }

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { answers_.on_closed(link); }

 private:
  OpenCall& add_open(CallId id);
  OpenCall* find_open(CallId id);
  void cancel(CallId call);
  void answer_when_ready(CallId call, refs::Outcome outcome);
  /// Sends a stream item, unless its call has been cancelled. Every ref in the item must be ready
  /// or have failed.
  std::optional<Failure> send_item(OpenCall& call, refs::Value item);
  void on_window_changed(CallId id);
  void on_overdue(OpenCall& call);
  void demand_end(OpenCall& call);
  void tell_whether_stuck();

  link::Io& io_;
  refs::Holds& holds_;
  Spec spec_;
  refs::ReplyCache answers_;
  Timers timers_{io_};
  std::deque<IncomingCall> calls_;
  std::map<CallId, OpenCall> open_;
  /// A map node recycled from the last finished call. The next call reuses it for its entry in the
  /// map of calls in progress, which saves an allocation per call.
  std::map<CallId, OpenCall>::node_type spare_;
  std::set<CallId> cancelled_;  ///< The ids of calls that were cancelled before they started.
  std::uint64_t taken_ = 0;
  /// The queued calls that cannot start until this process's holds on the objects in their
  /// arguments are recorded. Each is identified by its position among all calls ever received.
  std::set<std::uint64_t> unrecorded_;
  bool starts_grace_while_suspended_ = false;
  int overdue_ = 0;
  int running_ = 0;  ///< The number of calls that threads are currently executing.
};

}  // namespace rlrun::worker
