// The head's own copies of the objects that it keeps, while no second node can have one.
//
// Constructors' arguments and snapshots must outlive the daemon of a cluster's only node. The head
// maps their segments, which costs no memory while the store has them too, and then serves them as
// a store does.
#pragma once

#include <map>

#include "objectstore/mapping/mapping.hpp"
#include "runtime/link/rpc_client.hpp"

namespace rlrun::head {

class Backups final : link::Handler {
 public:
  Backups(link::Io& io, Address head);

  /// Maps the object from `store`, if that is on this machine. `done` runs also if it cannot.
  void add(wire::StoreInfo::Reader store, ObjectId id, std::size_t size, Action done);
  void remove(ObjectId id) { mappings_.erase(id); }
  [[nodiscard]] bool has(ObjectId id) const;

  /// As the source of a fetch.
  void describe(wire::StoreInfo::Builder to) const;

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
  Address head_;
  NodeId node_{};  ///< Of `store_`.
  link::RpcClient store_;
  std::map<ObjectId, objectstore::Mapping> mappings_;  ///< One is empty while it is being opened.
};

}  // namespace rlrun::head
