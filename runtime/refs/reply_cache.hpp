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

  /// `directory` is an RPC client for the head's object directory. The cache uses it to check
  /// whether a calling process has exited.
  ReplyCache(link::Io& io, link::RpcClient& directory, IdSource& ids, Duration retention)
      : io_(io), directory_(directory), ids_(ids), retention_(retention) {}

  /// Filters out duplicate requests; pass every incoming message to this method. If `message` is a
  /// new request, it returns the call's id, and the server must then run that call.
  std::optional<CallId> admit(LinkId link, wire::Reader message);
  /// Sends the answer to `call`, and caches it if needed. Every ref in the answer must be ready or
  /// have failed.
  void answer(CallId call, Outcome outcome);
  /// Forgets a request that was accepted but has had no effect, so that a resend of it is treated
  /// as a new request and not as a duplicate.
  void retract(CallId call);
  /// Handles a closed connection. Returns the id of the caller that is disconnected as a result, or
  /// a null id if there is none.
  ClientId on_closed(LinkId link);
  void forget(ClientId caller);

  /// Creates the buffer of unconsumed items for a call that streams its results. The buffer
  /// provides flow control. Does nothing if the caller is gone.
  void open_stream(CallId call);
  /// Returns the buffer of the call's unconsumed stream items, or null once nobody reads the
  /// stream.
  [[nodiscard]] StreamWindow* window_of(CallId call);
  /// Sends the next item of a streaming call. The stream must still have a reader, and every ref in
  /// the item must be ready or have failed.
  void send_item(CallId call, Value item);
  /// Called when a stream's reader has consumed items, which makes room for more, or has gone.
  std::function<void(CallId)> on_window_changed;

  [[nodiscard]] std::size_t callers() const { return callers_.size(); }
  [[nodiscard]] const link::Sessions& sessions() const { return sessions_; }
  /// Returns the link of a caller that resends its requests, as those on other nodes do. Returns a
  /// null id for any other.
  [[nodiscard]] LinkId remote_link_of(ClientId caller) const;
  void tell_all(const link::RpcClient::Build& build);

  /// Saves the cache in an actor snapshot, as if `call` had already been answered with `outcome`.
  void save(wire::Snapshot::Builder to, CallId call, const Outcome& outcome) const;
  /// Returns the holds on the stored objects in the cached answers.
  [[nodiscard]] HoldList holds() const;
  /// Loads the cache from an actor snapshot. The holds in its answers must be recorded next.
  void restore(wire::Snapshot::Reader from, Holds& holds);

 private:
  /// The state kept for one caller. `admitted` and `answered` are the highest request numbers that
  /// were accepted and answered, respectively. The answers to requests numbered up to `dropped`
  /// have expired.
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
  /// The drivers that have exited but whose state this cache still keeps, oldest first.
  std::deque<ClientId> ended_drivers_;
};

}  // namespace rlrun::refs
