// The answering side of requests that must run at most once, whatever their links do (C3).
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

using Outcome = std::variant<std::monostate, Value, Failure>;

class ReplyCache {
 public:
  /// Longer than any caller goes on trying, in a cluster with this timeout.
  static Duration retention_under(Duration node_timeout);

  ReplyCache(link::Io& io, IdSource& ids, Duration retention)
      : io_(io), ids_(ids), retention_(retention) {}

  /// Takes every message. Returns the request in it, if it has one that is new.
  std::optional<CallId> admit(LinkId link, wire::Reader message);
  /// A value must be ready.
  void answer(CallId call, Outcome outcome);
  /// The request has had no effect, and is to count as new if it comes again.
  void retract(CallId call);
  /// Returns the caller that is away now, if any is.
  ClientId on_closed(LinkId link);
  void forget(ClientId caller);

  [[nodiscard]] const link::Sessions& sessions() const { return sessions_; }
  void tell_all(const link::RpcClient::Build& build);

  /// As they would be after `answer(call, outcome)`.
  void save(wire::Snapshot::Builder to, CallId call, const Outcome& outcome) const;
  [[nodiscard]] std::vector<Outcome> with_objects() const;
  /// Follow it with `Holds::when_recorded`.
  void restore(wire::Snapshot::Reader from, Holds& holds);

 private:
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
