// The stored objects: how many hold each, and where its copies are.
//
// 1. An object is freed, on every node, when it has no holder (O1), but not before `open`.
// 2. While an object has a copy, one copy is primary, and its store will not drop it.
// 3. An object that the head keeps has two such copies, or else one and the head's backup.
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
  /// Every holder and every copy is known now.
  void open();
  [[nodiscard]] bool is_open() const { return is_open_; }

  void add(wire::Object::Reader object);
  [[nodiscard]] bool has(ObjectId id) const { return objects_.contains(id); }
  [[nodiscard]] bool has_copy(ObjectId id, NodeId except = {}) const;

  /// The object must be known.
  void hold(ObjectId id) { ++objects_.at(id).holders; }
  void release(ObjectId id);
  /// For the head's own holds. Before `open`, the object need not be known.
  void keep(ObjectId id);
  void let_go(ObjectId id);
  /// Runs `done` when a kept object has its second copy, or cannot get one for now.
  void secure(ObjectId id, const Action& done = [] {});
  /// Tries again for those that could not.
  void secure_all();

  void locate(NodeId reader, const link::ReplyTo& asker, wire::Locate::Reader locate);
  void broadcast(const link::ReplyTo& asker, wire::Broadcast::Reader broadcast);
  void add_copy(NodeId node, ObjectId id);
  void drop_copy(NodeId node, ObjectId id);
  /// Makes up for all that the store and the directory have missed of each other.
  void reconcile(NodeId node, capnp::List<wire::Object>::Reader inventory);

 private:
  struct Object {
    std::size_t size = 0;
    NodeId home{};
    ObjectLocations copies{};
    std::size_t holders = 0;
    std::size_t kept = 0;  ///< How many of those are the head.
  };

  Object* find(ObjectId id);
  void free(ObjectId id);
  void promote(NodeId node, ObjectId id);
  void fetch(NodeId node, ObjectId id, StoreClients::Listener on_answer);

  link::Links& links_;
  StoreClients& stores_;
  Backups backups_;
  std::unordered_map<ObjectId, Object> objects_;
  std::set<ObjectId> exposed_;  ///< Kept, and perhaps without a second copy.
  std::function<void(ObjectId)> on_token_freed_;
  bool is_open_ = false;
};

}  // namespace rlrun::head
