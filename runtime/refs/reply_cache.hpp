// The reply cache: the server side of requests that must run at most once, even if their links
// break and they are resent (C3).
//
// 1. A caller numbers its requests upward. One that comes again is not admitted again: it gets the
//    answer that was kept, or waits for the one to come.
// 2. An answer is kept until it is acknowledged, if its caller may ask again or it has objects.
// 3. The answers of a caller that stays away are dropped. If it does come back, it is told so.
#pragma once

#include <map>
#include <set>
#include <variant>

#include "runtime/link/sessions.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::refs {

/// The result of a request: a plain `done`, a value or a failure.
using Outcome = std::variant<std::monostate, Value, Failure>;

class ReplyCache {
 public:
  /// Returns how long to keep a disconnected caller's answers: longer than any caller keeps
  /// reconnecting, in a cluster with this node timeout.
  static Duration retention_under(Duration node_timeout);

  ReplyCache(link::Io& io, IdSource& ids, Duration retention)
      : io_(io), ids_(ids), retention_(retention) {}

  /// Handles an incoming message; every message must be passed here. Returns the call's id if the
  /// message is a new request, which the owner of the cache must then run.
  std::optional<CallId> admit(LinkId link, wire::Reader message);
  /// Sends the answer to `call`, and caches it if needed. A value must be ready (see `is_ready`).
  void answer(CallId call, Outcome outcome);
  /// Withdraws an admitted request that has had no effect, so it counts as new if it is resent.
  void retract(CallId call);
  /// Handles a closed link. Returns the caller that is now disconnected, or a null id.
  ClientId on_closed(LinkId link);
  void forget(ClientId caller);

  [[nodiscard]] const link::Sessions& sessions() const { return sessions_; }
  void tell_all(const link::RpcClient::Build& build);

  /// Writes the cache into a snapshot, as it would be after `answer(call, outcome)`.
  void save(wire::Snapshot::Builder to, CallId call, const Outcome& outcome) const;
  /// Returns the cached answers that hold stored objects.
  [[nodiscard]] std::vector<Outcome> with_objects() const;
  /// Loads the cache from a snapshot. Follow it with `Holds::when_recorded`.
  void restore(wire::Snapshot::Reader from, Holds& holds);

 private:
  /// The state for one caller. `admitted`, `answered` and `dropped` are high-water marks of its
  /// request numbers.
  struct Caller {
    bool resumes = false;
    std::uint64_t admitted = 0;
    std::uint64_t answered = 0;
    std::uint64_t dropped = 0;
    std::map<std::uint64_t, Outcome> kept{};
    std::set<std::uint64_t> retracted{};
  };

  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void send(CallId call, const Outcome& outcome);

  link::Io& io_;
  IdSource& ids_;
  Duration retention_;
  link::Sessions sessions_{io_};
  std::map<ClientId, Caller> callers_;
};

}  // namespace rlrun::refs
