// The table of each actor's latest snapshot (guarantee C3).
//
// A snapshot is committed only if the actor process that sent it is still alive once the snapshot's
// objects have been replicated.
#pragma once

#include <unordered_map>

#include "runtime/head/tables/clients.hpp"

namespace rlrun::head {

class Snapshots {
 public:
  Snapshots(Journal& journal, Clients& clients, DirectoryApi& directory_api);
  void restore(const Records& records);

  /// Replicates the snapshot's objects, commits it and answers `reply_to`. If `worker`, the sender,
  /// is gone by then, the snapshot is dropped without an answer.
  void commit(ClientId worker, const link::ReplyTo& reply_to, wire::Kept<wire::Snapshot> snapshot);
  void erase(ActorId actor);
  /// Returns the actor's latest snapshot, or null if it has none.
  [[nodiscard]] wire::Kept<wire::Snapshot> find(ActorId actor) const;

 private:
  void accept(ClientId worker, const link::ReplyTo& reply_to, wire::Kept<wire::Snapshot> snapshot);
  void let_go(const wire::Kept<wire::Snapshot>& snapshot);

  Journal& journal_;
  Clients& clients_;
  DirectoryApi& directory_api_;
  std::unordered_map<ActorId, wire::Kept<wire::Snapshot>> snapshots_;
};

}  // namespace rlrun::head
