// The object directory's table of stored objects: the reference count and the locations of each.
//
// 1. An object is freed on every node when its last reference is released (guarantee O1), but not
//    until `open` has ended the recovery from a head restart.
// 2. While an object has any copy, one copy is the primary, which its store will not evict.
// 3. An object that the head itself references (see `keep`) has two copies that will not be
//    evicted, or else one such copy and a backup in the head's process.
#pragma once

#include <set>
#include <unordered_map>

#include "runtime/head/objects/backups.hpp"
#include "runtime/head/objects/object_locations.hpp"
#include "runtime/head/objects/store_clients.hpp"

namespace rlrun::head {

class ObjectTable {
 public:
  ObjectTable(link::Io& io, StoreClients& stores, const Address& head)
      : links_(io), stores_(stores), backups_(io, head) {}

  void on_token_freed(std::function<void(ObjectId)> listener) {
    on_token_freed_ = std::move(listener);
  }
  /// Ends recovery from a head restart, and starts freeing unreferenced objects. Call it once every
  /// reference and every copy is known.
  void open();
  [[nodiscard]] bool is_open() const { return is_open_; }

  void add(wire::Object::Reader object);
  [[nodiscard]] bool has(ObjectId id) const { return objects_.contains(id); }
  [[nodiscard]] bool has_copy(ObjectId id, NodeId except = {}) const;

  /// Increments the object's reference count. The object must be in the table.
  void hold(ObjectId id) { ++objects_.at(id).holders; }
  void release(ObjectId id);
  /// Adds a reference to the object on behalf of the head itself. While the head is recovering from
  /// a restart, the object need not be in the table yet.
  void keep(ObjectId id);
  void let_go(ObjectId id);
  /// Replicates an object that the head itself references. `done` runs when the object has a second
  /// copy, or cannot get one for now.
  void secure(ObjectId id, const Action& done = [] {});
  /// Retries replication for the objects that the head itself references and that may lack a second
  /// copy.
  void secure_all();

  void locate(NodeId reader, const link::ReplyTo& reply_to, wire::Locate::Reader locate);
  void broadcast(const link::ReplyTo& reply_to, wire::Broadcast::Reader broadcast);
  void add_copy(NodeId node, ObjectId id);
  void drop_copy(NodeId node, ObjectId id);
  /// Reconciles the table with the list of objects that a node's store reports, to make up for
  /// messages lost between the head and that store.
  void reconcile(NodeId node, capnp::List<wire::Object>::Reader inventory);

 private:
  /// The table's entry for one object.
  struct Object {
    std::size_t size = 0;
    NodeId home{};
    ObjectLocations copies{};
    std::size_t holders = 0;
    /// The number of references to this object that the head itself holds. They are included in the
    /// object's reference count.
    std::size_t kept = 0;
  };

  Object* find(ObjectId id);
  void free(ObjectId id);
  void promote(NodeId node, ObjectId id);
  void fetch(NodeId node, ObjectId id, StoreClients::Listener on_answer);

  link::Links& links_;
  StoreClients& stores_;
  Backups backups_;
  std::unordered_map<ObjectId, Object> objects_;
  /// The objects that the head itself references and that may lack a second copy.
  std::set<ObjectId> exposed_;
  std::function<void(ObjectId)> on_token_freed_;
  bool is_open_ = false;
};

}  // namespace rlrun::head
