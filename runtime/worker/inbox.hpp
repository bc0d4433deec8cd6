// The calls that a worker has been sent. A state machine: it does no I/O but through its links.
//
// 1. Calls come out in the order they arrived, each once the head knows that this process holds
//    the objects in its arguments.
// 2. A result leaves when every ref in it has settled, and its objects stay held until the caller
//    is on record for them, or gone.
// 3. A call that is cancelled before it is taken never starts.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "runtime/link/links.hpp"
#include "runtime/refs/future.hpp"
#include "runtime/refs/holds.hpp"

namespace rlrun::worker {

struct IncomingCall {
  link::ReplyTo caller;
  std::uint64_t method = 0;
  std::uint64_t signature_hash = 0;
  int attempt = 0;
  refs::Value arguments;
};

/// One thread that runs calls.
struct Runner {
  link::ReplyTo call;
  std::atomic<bool> cancelled = false;  ///< It is read without the lock.
};

class Inbox final : public link::Handler {
 public:
  Inbox(link::Links& links, refs::Holds& holds, IdSource& ids)
      : links_(links), holds_(holds), ids_(ids) {}

  [[nodiscard]] bool has_call() const {
    return !calls_.empty() && (unrecorded_.empty() || *unrecorded_.begin() > taken_);
  }
  /// It lasts as long as the inbox.
  Runner& add_runner() { return runners_.emplace_back(); }
  /// Nothing if that call was cancelled; it has then been answered.
  std::optional<IncomingCall> take(Runner& runner);
  void answer(const link::ReplyTo& caller, refs::Value result);

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

 private:
  void cancel(const link::ReplyTo& call);

  link::Links& links_;
  refs::Holds& holds_;
  IdSource& ids_;
  std::deque<IncomingCall> calls_;
  std::deque<Runner> runners_;
  std::set<std::pair<LinkId, std::uint64_t>> cancelled_;  ///< Of the calls not yet taken.
  std::map<LinkId, std::uint64_t> last_taken_;
  std::uint64_t taken_ = 0;
  std::set<std::uint64_t> unrecorded_;  ///< By position among all calls ever received.
  /// For each open link, the results that its caller is not on record for yet.
  std::map<LinkId, std::map<std::uint64_t, refs::Value>> lent_;
};

}  // namespace rlrun::worker
