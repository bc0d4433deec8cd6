// The calls that a worker has been sent. A state machine: it does no I/O but through its links.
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

struct IncomingCall {
  CallId id;
  std::uint64_t method = 0;
  std::uint64_t signature_hash = 0;
  int attempt = 0;
  refs::Value arguments;
};

/// One thread that runs calls.
struct Runner {
  explicit Runner(CallId& slot) : running(slot) {}

  CallId& running;  ///< Where the daemon will look, if this process dies.
  CallId call;      ///< Stays set until the call is answered.
  std::string_view method;
  TimePoint deadline = kNever;
  bool overdue = false;
  std::atomic<bool> cancelled = false;  ///< It is read without the lock.
};

class Inbox final : public link::Handler {
 public:
  static constexpr std::chrono::seconds kTimeToObey{1};

  struct Spec {
    std::string title;  ///< Such as "judge on node2".
    Duration retention{};
    Duration call_limit{};      ///< Zero is none.
    std::span<CallId> running;  ///< A slot for each runner.
    /// This process is to be killed, and this is how it died.
    std::function<void(const std::string&)> on_stuck;
  };

  Inbox(link::Io& io, refs::Holds& holds, IdSource& ids, Spec spec)
      : io_(io), holds_(holds), spec_(std::move(spec)), answers_(io, ids, spec_.retention) {}

  [[nodiscard]] bool has_call() const {
    return !calls_.empty() && (unrecorded_.empty() || *unrecorded_.begin() > taken_);
  }
  /// It lasts as long as the inbox.
  Runner& add_runner() { return runners_.emplace_back(spec_.running[runners_.size()]); }
  /// Nothing if that call is not to run; it has then been answered.
  std::optional<IncomingCall> take(Runner& runner);
  /// The call's own code has returned.
  void finish(Runner& runner);
  /// After `finish`. Does nothing for a call that was overdue.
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
  std::set<CallId> cancelled_;  ///< Of the calls not yet taken.
  std::uint64_t taken_ = 0;
  std::set<std::uint64_t> unrecorded_;  ///< By position among all calls ever received.
  TimePoint alarm_ = kNever;            ///< A timer for each call would pile up.
  int overdue_ = 0;
};

}  // namespace rlrun::worker
