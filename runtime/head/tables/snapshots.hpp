// The last snapshot of each actor that makes them (C3).
//
// A snapshot counts only if its incarnation is still the actor's once its objects have two copies.
#pragma once

#include <unordered_map>

#include "runtime/head/tables/clients.hpp"

namespace rlrun::head {

class Snapshots {
 public:
  Snapshots(Journal& journal, Clients& clients, DirectoryApi& directory_api);
  void restore(const Records& records);

  /// `worker` sent it, and is answered unless it is gone.
  void commit(ClientId worker, const link::ReplyTo& asker, wire::Kept<wire::Snapshot> snapshot);
  void erase(ActorId actor);
  /// Null if there is none.
  [[nodiscard]] wire::Kept<wire::Snapshot> find(ActorId actor) const;

 private:
  void accept(ClientId worker, const link::ReplyTo& asker, wire::Kept<wire::Snapshot> snapshot);
  void let_go(const wire::Kept<wire::Snapshot>& snapshot);

  Journal& journal_;
  Clients& clients_;
  DirectoryApi& directory_api_;
  std::unordered_map<ActorId, wire::Kept<wire::Snapshot>> snapshots_;
};

}  // namespace rlrun::head
