// The head's object directory: the service that tracks which nodes hold a reference to each
// published object, and which nodes store it. Each node counts its own processes: see `NodeHolds`.
//
// 1. A hold on an unknown object waits until the object's home node has been asked to publish it.
//    If the object is still unknown then, it has been freed, and the answer lists it as `missed`.
// 2. A lost node's holds are released after a grace period, so that the processes to which it sent
//    refs have time to register their own. They also stay while any driver is stranded: its daemon
//    is lost, and it has not yet registered its holds with the next.
// 3. The journal records no holds. A restarted directory rebuilds its table from each node's holds,
//    and then from each node's inventory. Until then it frees no object and declares none lost.
#pragma once

#include <list>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/objects/directory_api.hpp"
#include "runtime/head/objects/object_table.hpp"

namespace rlrun::head {

class Directory final : link::Handler, public DirectoryApi {
 public:
  Directory(Journal& journal, const Records& records, const Address& head);

  void keep(std::vector<ObjectId> objects, Action secured) override;
  void let_go(std::vector<ObjectId> objects) override;
  void on_node_joined(wire::Kept<wire::Join> node) override;
  void on_node_lost(NodeId node) override;
  void can_spare(NodeId node, std::function<void(bool)> answer) override;
  void on_client_started(ClientId client) override;
  void on_driver_settled(ClientId driver, NodeId node) override;
  void on_client_gone(ClientId client) override;
  void on_restored() override;
  void on_token_freed(std::function<void(ObjectId)> listener) override {
    object_table_.on_token_freed(std::move(listener));
  }

 private:
  using Held = std::unordered_set<ObjectId>;
  /// An action that is postponed while the directory recovers from a head restart. It runs as soon
  /// as its own readiness check passes, or at the latest when recovery ends.
  struct Postponed {
    std::function<bool()> is_ready;
    Action action;
  };
  /// How far the directory has come since the head started.
  enum class Phase { restoring, collecting_holds, collecting_inventories, open };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { sessions_.on_closed(link); }
  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void on_client_message(const link::ReplyTo& reply_to, wire::Reader message);
  void on_store_message(NodeId node, const link::ReplyTo& reply_to, wire::Reader message);

  /// Replaces a reconnecting node's holds with those that it lists in `introduction`.
  void restate(NodeId node, wire::Introduction::Reader introduction);
  /// Adds the holds that a node announces or restates. An unknown object among them is added too,
  /// if this node or a lost one is its home, or if the directory is recovering.
  void add_own(NodeId node, capnp::List<wire::Object>::Reader objects);
  void hold(NodeId node, const link::ReplyTo& reply_to, capnp::List<wire::Object>::Reader objects);
  /// Adds a node's holds on those of the objects that are known, and returns the others.
  std::vector<ObjectId> hold_known(NodeId node, std::vector<ObjectId> objects);
  [[nodiscard]] bool has_stranded_driver() const;

  /// Returns whether a request can be answered while the directory is still recovering from a head
  /// restart. The request must wait if reports from more nodes could change the answer.
  [[nodiscard]] bool can_answer(wire::Reader message) const;
  void ask_for_inventory(NodeId node);
  /// Does what has become possible: releases lost nodes' holds, takes the next step of a recovery
  /// from a head restart, and runs postponed actions.
  void advance();
  void run_postponed();

  Journal& io_;
  link::Sessions sessions_{io_};
  StoreClients stores_{io_, sessions_};
  ObjectTable object_table_;
  std::unordered_set<ClientId> clients_;  ///< The live drivers, workers and daemons.
  std::unordered_map<NodeId, Held> holders_;
  /// The node that counts each driver's holds.
  std::unordered_map<ClientId, NodeId> drivers_;
  /// The holds of the lost nodes whose grace period has passed.
  std::vector<Held> lost_holds_;

  Phase phase_ = Phase::restoring;
  std::set<NodeId> awaited_holders_;
  std::set<NodeId> awaited_stores_;
  std::list<Postponed> postponed_;
};

}  // namespace rlrun::head
