// Commits an actor's snapshots to the head, and restores the actor from one. It does I/O only
// through the RPC client and the `Inbox` that it is given.
//
// A call's answer is sent only once the head has stored both that answer and the actor's state
// after the call. So when a call is resent after a restart, either its answer is in the snapshot or
// its first run has had no effect on the restored state (guarantee C3).
#pragma once

#include "runtime/worker/inbox.hpp"

namespace rlrun::worker {

/// Returns how long a worker keeps the cached replies of a caller that has disconnected. For an
/// actor that saves snapshots there is no time limit, because the head tells it at each snapshot
/// which callers have ended.
inline Duration retention_for(wire::StartWorker::Reader start, Duration node_timeout) {
  return start.getSaves() ? forever : refs::ReplyCache::retention_under(node_timeout);
}

class SnapshotWriter {
 public:
  SnapshotWriter(link::RpcClient& control, refs::Holds& holds, Inbox& inbox, IdSource& ids,
                 ActorId actor)
      : control_(control), holds_(holds), inbox_(inbox), ids_(ids), actor_(actor) {}

  /// Returns the actor state saved in a snapshot, and restores the cached replies to earlier calls.
  /// Next, wait until all of this process's holds are recorded.
  refs::Value restore(wire::Snapshot::Reader from);
  /// Saves the actor's state on the head, and then sends the call's reply; do not also reply
  /// through `Inbox::answer`. The state and the reply must have no pending refs, and must fit in
  /// `wire::kMaxControlBytes`. The actor's next call must wait for the callback `done`, which never
  /// runs if the head has already declared this process dead.
  void commit(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state, Action done);

 private:
  void send(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state, Action done);

  link::RpcClient& control_;
  refs::Holds& holds_;
  Inbox& inbox_;
  IdSource& ids_;
  ActorId actor_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::worker
