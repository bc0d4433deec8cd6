// A worker's queue of incoming calls, and its table of open ones. A state machine: it does no I/O
// but through its links.
//
// 1. Calls come out in the order they arrived, each once the head knows that this process holds
//    the objects in its arguments, and fewer than `max_open_calls` are open.
// 2. A result or a stream's item leaves when every ref in it has settled.
// 3. A call that is cancelled before it is taken never starts. A stream that nobody reads any more
//    counts as cancelled.
// 4. A call that passes its limit is answered at once and asked to stop. Until it has, callers hold
//    back new calls, which would be lost if the process has to be killed.
// 5. A death is blamed on the calls whose code was running, and not on suspended ones.
#pragma once

#include <deque>
#include <set>
#include <span>

#include "base/timers.hpp"
#include "runtime/coroutines/cancel_scope.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::worker {

/// The state of a call from its start until its code has ended and it is answered.
struct OpenCall {
  CallId id;
  std::string_view method;
  coroutines::CancelScope scope;
  /// While a thread runs the call's code, that thread's slot in the memory that the daemon reads if
  /// this process dies.
  CallId* slot = nullptr;
  /// The timer of the call limit, or of the time that an overdue call has to stop.
  Timers::Id timer{};
  bool is_overdue = false;
  refs::FuturePtr room;  ///< Set while a generator waits for room in its window.
};

/// A call as the worker has received it.
struct IncomingCall {
  CallId id;
  std::uint64_t method = 0;
  std::uint64_t signature_hash = 0;
  int attempt = 0;
  refs::Value arguments;
  OpenCall* open = nullptr;  ///< Set by `Inbox::take`, and valid until `Inbox::answer`.
};

/// The link handler that queues a worker's calls for its threads, enforces cancellation and the
/// call limit, and sends the items and the answers.
class Inbox final : public link::Handler {
 public:
  /// How long an overdue call has to stop before the process is killed. For a suspended coroutine
  /// it counts from its next turn, since another call may have the thread until then.
  static constexpr std::chrono::seconds kTimeToObey{1};

  struct Spec {
    std::string title;  ///< The worker's name in errors, such as "judge on node2".
    Duration retention{};
    Duration call_limit{};  ///< Zero means no limit.
    std::size_t max_open_calls = 1;
    /// Called to have this process killed, with the cause of death, if an overdue call does not
    /// stop.
    std::function<void(const std::string&)> on_stuck;
  };

  Inbox(link::Io& io, link::RpcClient& directory, refs::Holds& holds, IdSource& ids, Spec spec);

  [[nodiscard]] bool has_call() const {
    return !calls_.empty() && open_.size() < spec_.max_open_calls &&
           (unrecorded_.empty() || *unrecorded_.begin() > taken_);
  }
  /// Opens the next call on the thread that has `slot`; `has_call` must be true. Returns nothing if
  /// that call was cancelled or has lost an argument, in which case it has been answered.
  std::optional<IncomingCall> take(CallId& slot);
  /// These two record that a coroutine has left its thread, and that it has one again.
  static void suspend(OpenCall& call) { *std::exchange(call.slot, nullptr) = {}; }
  void resume(OpenCall& call, CallId& slot);
  /// Records that the user's code for the call has ended.
  void finish(OpenCall& call);
  /// Answers and closes the call, after `finish`. An overdue call has been answered already.
  void answer(OpenCall& call, refs::Outcome outcome);

  /// Makes the call a stream. It is cancelled if its caller has gone.
  void open_stream(OpenCall& call);
  /// Sends the stream's next item. Returns null if the generator may go on, or else a future that
  /// settles when it may. That fails if the item cannot be sent.
  refs::FuturePtr emit(OpenCall& call, refs::Value item);

  refs::ReplyCache& answers() { return answers_; }

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { answers_.on_closed(link); }

 private:
  OpenCall& add_open(CallId id);
  OpenCall* find_open(CallId id);
  void cancel(CallId call);
  void answer_when_ready(CallId call, refs::Outcome outcome);
  /// Sends an item that is ready, unless the call has been cancelled.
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
  /// The node of the call that closed last, so that a run of plain calls allocates none.
  std::map<CallId, OpenCall>::node_type spare_;
  std::set<CallId> cancelled_;  ///< Cancellations, which apply to calls that are not yet taken.
  std::uint64_t taken_ = 0;
  /// The calls whose arguments' holds the head has not recorded yet. Each is identified by its
  /// position among all calls ever received.
  std::set<std::uint64_t> unrecorded_;
  int overdue_ = 0;
};

}  // namespace rlrun::worker
