// Commits an actor's snapshots to the head, and restores the actor from one. It does I/O only
// through the RPC client and the `Inbox` that it is given.
//
// A call's answer is sent only once the head has stored both that answer and the actor's state
// after the call. So when a call is resent after a restart, either its answer is in the snapshot or
// its first run has had no effect on the restored state (guarantee C3).
#pragma once

#include "runtime/worker/inbox.hpp"

namespace rlrun::worker {

/// Returns how long to keep a disconnected caller's answers. An actor with snapshots needs no
/// timeout, since the head's reply to each snapshot commit lists the callers that have ended.
inline Duration retention_for(wire::StartWorker::Reader start, Duration node_timeout) {
  return start.getSaves() ? forever : refs::ReplyCache::retention_under(node_timeout);
}

class SnapshotWriter {
 public:
  SnapshotWriter(link::RpcClient& control, Inbox& inbox, IdSource& ids, ActorId actor)
      : control_(control), inbox_(inbox), ids_(ids), actor_(actor) {}

  /// Restores the reply cache from a snapshot, and returns the actor's state. Call
  /// `Holds::when_recorded` next, to register the snapshot's objects with the head.
  refs::Value restore(wire::Snapshot::Reader from, refs::Holds& holds);
  /// Commits `state` to the head, then answers the call; use it instead of `Inbox::answer`. `state`
  /// and `outcome` must have no pending refs, and must be within `wire::kMaxControlBytes`. The next
  /// call must wait for `done`, which never runs if the head already treats this process as dead.
  void commit(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state, Action done);

 private:
  link::RpcClient& control_;
  Inbox& inbox_;
  IdSource& ids_;
  ActorId actor_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::worker
