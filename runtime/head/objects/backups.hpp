// The head's backup copies of the objects that the head itself holds. They are used while no second
// node can store a replica.
//
// Constructor arguments and snapshots must outlive the daemon of a single-node cluster. The head
// maps their segments, which costs no extra memory while the store has them too, and serves their
// chunks as a store does.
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

  /// Describes the head as a store that nodes can fetch from.
  void describe(wire::StoreInfo::Builder to) const;

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
  Address head_;
  NodeId node_{};  ///< The node that `store_` is connected to.
  link::RpcClient store_;
  /// The mapped objects. A mapping is empty while its object is being opened.
  std::map<ObjectId, objectstore::Mapping> mappings_;
};

}  // namespace rlrun::head
