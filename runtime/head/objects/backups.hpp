// The head's backup copies of the objects that it must keep alive, such as constructor arguments
// and snapshots. They are used while no second node can store a replica.
//
// In a single-node cluster, these objects must survive the death of the only daemon. So the head
// maps their shared memory, which costs nothing extra while the object store has them too, and
// serves them to nodes as an object store does.
#pragma once

#include <map>

#include "objectstore/mapping/mapping.hpp"
#include "runtime/link/rpc_client.hpp"

namespace rlrun::head {

class Backups final : link::Handler {
 public:
  Backups(link::Io& io, Address head);

  /// Backs up the object by mapping it from `store`, if that store is on this machine. `done` runs
  /// even if the backup fails.
  void add(wire::StoreInfo::Reader store, ObjectId id, std::size_t size, Action done);
  void remove(ObjectId id) { mappings_.erase(id); }
  [[nodiscard]] bool has(ObjectId id) const;

  /// Writes the head's address into an object store descriptor, so that nodes can fetch backups
  /// from the head as if it were an object store.
  void describe(wire::StoreInfo::Builder to) const;

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
  Address head_;
  NodeId node_{};  ///< The node whose object store is currently connected.
  link::RpcClient store_;
  /// The memory mapping of each backup. It is empty until the object store has opened the object.
  std::map<ObjectId, objectstore::Mapping> mappings_;
};

}  // namespace rlrun::head
