// The reply cache: the server side of requests that must run at most once, even if their links
// break and they are resent (guarantee C3).
//
// 1. A caller gives its requests increasing numbers. A duplicate does not run again: it gets the
//    cached answer, or waits for the first run to finish.
// 2. An answer is cached until the caller acknowledges it, if that caller may resend the request or
//    the answer refers to stored objects.
// 3. If a caller stays disconnected past the retention time, its answers are dropped, and a resent
//    request gets a failure that says so. The caller is forgotten once the head says it has ended.
// 4. A stream's unconsumed items are cached too, and are the first thing sent on a new link. So no
//    later message overtakes an item that was lost with the old link.
#pragma once

#include <map>
#include <set>
#include <variant>

#include "runtime/link/sessions.hpp"
#include "runtime/refs/stream.hpp"

namespace rlrun::refs {

/// The result of a request: success without a value, a value, or a failure.
using Outcome = std::variant<std::monostate, Value, Failure>;

class ReplyCache {
 public:
  /// Returns how long to keep a disconnected caller's answers: longer than any caller keeps
  /// reconnecting, in a cluster with this node timeout.
  static Duration retention_under(Duration node_timeout);

  /// `directory` is the RPC client for the head's object directory, which the cache asks whether a
  /// caller has ended.
  ReplyCache(link::Io& io, link::RpcClient& directory, IdSource& ids, Duration retention)
      : io_(io), directory_(directory), ids_(ids), retention_(retention) {}

  /// Handles an incoming message; every message must be passed here. Returns the call's id if the
  /// message is a new request, which the owner of the cache must then run.
  std::optional<CallId> admit(LinkId link, wire::Reader message);
  /// Sends the answer to `call`, and caches it if needed. Every ref in the answer must have
  /// settled.
  void answer(CallId call, Outcome outcome);
  /// Undoes `admit` for a request that has had no effect, so that it counts as new if it is resent.
  void retract(CallId call);
  /// Handles a closed link. Returns the caller that is now disconnected, or a null id.
  ClientId on_closed(LinkId link);
  void forget(ClientId caller);

  /// Creates the flow-control window, the buffer of unconsumed items, for a call that returns a
  /// stream. It does nothing if the caller has gone.
  void open_stream(CallId call);
  /// Returns the buffer of the call's unconsumed stream items, or null once nobody reads the
  /// stream.
  [[nodiscard]] StreamWindow* window_of(CallId call);
  /// Sends the stream's next item, in which every ref must have settled. `window_of(call)` must not
  /// be null.
  void send_item(CallId call, Value item);
  /// Called when a stream's reader has consumed items, which makes room for more, or has gone.
  std::function<void(CallId)> on_window_changed;

  [[nodiscard]] std::size_t callers() const { return callers_.size(); }
  [[nodiscard]] const link::Sessions& sessions() const { return sessions_; }
  void tell_all(const link::RpcClient::Build& build);

  /// Writes the cache into a snapshot, as it would be after `answer(call, outcome)`.
  void save(wire::Snapshot::Builder to, CallId call, const Outcome& outcome) const;
  /// Returns the cached answers that hold stored objects.
  [[nodiscard]] std::vector<Outcome> with_objects() const;
  /// Loads the cache from a snapshot. Call `Holds::when_recorded` next, to register the objects in
  /// the cached answers with the head.
  void restore(wire::Snapshot::Reader from, Holds& holds);

 private:
  /// The state for one caller. `admitted` is its highest request number that was accepted, and
  /// `answered` the highest that was answered. The answers up to `dropped` have expired.
  struct Caller {
    bool resumes = false;
    std::uint64_t admitted = 0;
    std::uint64_t answered = 0;
    std::uint64_t dropped = 0;
    std::map<std::uint64_t, Outcome> kept{};
    std::set<std::uint64_t> retracted{};
    std::map<std::uint64_t, StreamWindow> windows{};
    bool is_driver = false;
  };

  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void send(CallId call, const Outcome& outcome);
  void send(CallId call, std::uint64_t index, const Value& item);
  /// Closes the caller's streams and drops their buffered items. Streams whose request numbers are
  /// in `awaited` stay open.
  void close_windows(ClientId client, const std::set<std::uint64_t>& awaited = {});
  /// Drops the caller's answers after the retention time, unless it has reconnected by then.
  void expire_later(ClientId client);
  void on_ended(ClientId client);

  link::Io& io_;
  link::RpcClient& directory_;
  IdSource& ids_;
  Duration retention_;
  link::Sessions sessions_{io_};
  std::map<ClientId, Caller> callers_;
  /// The drivers that have ended but are still in `callers_`, oldest first.
  std::deque<ClientId> ended_drivers_;
};

}  // namespace rlrun::refs
