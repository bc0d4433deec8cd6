// Commits an actor's snapshots to the head, and restores from one. A state machine: it does no I/O
// but through its links.
//
// A call's answer leaves only when the head has the state after it, together with that answer. So
// a call that is sent again after a death either finds its answer, or has had no effect (guarantee C3).
#pragma once

#include "runtime/worker/inbox.hpp"

namespace rlrun::worker {

/// Returns how long to keep a disconnected caller's answers. With snapshots there is no timeout,
/// since the head reports which callers have ended.
inline Duration retention_for(wire::StartWorker::Reader start, Duration node_timeout) {
  return start.getSaves() ? forever : refs::ReplyCache::retention_under(node_timeout);
}

class SnapshotWriter {
 public:
  SnapshotWriter(link::RpcClient& control, Inbox& inbox, IdSource& ids, ActorId actor)
      : control_(control), inbox_(inbox), ids_(ids), actor_(actor) {}

  /// Restores the reply cache from a snapshot, and returns the actor's state. Follow it with
  /// `Holds::when_recorded`.
  refs::Value restore(wire::Snapshot::Reader from, refs::Holds& holds);
  /// Commits `state` to the head, then answers the call; use it instead of `Inbox::answer`. Both
  /// values must be ready, and within the limits. The next call must wait for `done`, which never
  /// runs if the head has given up on this incarnation.
  void commit(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state, Action done);

 private:
  link::RpcClient& control_;
  Inbox& inbox_;
  IdSource& ids_;
  ActorId actor_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::worker
