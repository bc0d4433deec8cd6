// The head's object directory: the service that tracks which clients hold each object, and which
// nodes store it.
//
// 1. A client's holds are released a grace period after the control service reports it gone, so
//    that the receivers of its refs have time to add their own holds. A request to hold an object
//    that is already freed is answered with `missed`.
// 2. The journal does not record holds, only the clients that may have some. A restarted directory
//    rebuilds its table from the reports of those clients, and then of each store. Until it has
//    them all, it frees no object and declares none lost.
#pragma once

#include <list>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/objects/directory_api.hpp"
#include "runtime/head/objects/object_table.hpp"

namespace rlrun::head {

class Directory final : link::Handler, public DirectoryApi {
 public:
  static constexpr std::chrono::seconds kGraceAfterDeath{2};

  Directory(Journal& journal, const Records& records, const Address& head);

  void keep(std::vector<ObjectId> objects, Action secured) override;
  void let_go(std::vector<ObjectId> objects) override;
  void on_node_joined(wire::Kept<wire::Join> node) override;
  void on_node_lost(NodeId node) override;
  void can_spare(NodeId node, std::function<void(bool)> answer) override;
  void on_client_started(ClientId client) override;
  void on_client_gone(ClientId client) override;
  void on_restored() override;
  void on_token_freed(std::function<void(ObjectId)> listener) override {
    object_table_.on_token_freed(std::move(listener));
  }

 private:
  using Held = std::unordered_set<ObjectId>;
  /// An action deferred until `is_ready` returns true or the object table has been rebuilt.
  struct Postponed {
    std::function<bool()> is_ready;
    Action action;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { sessions_.on_closed(link); }
  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void on_holder_message(ClientId holder, const link::ReplyTo& reply_to, wire::Reader message);
  void on_store_message(NodeId node, const link::ReplyTo& reply_to, wire::Reader message);

  /// Replaces a reconnecting client's holds with those that its introduction lists.
  void restate(Held& held, wire::Introduction::Reader introduction);
  /// Adds a hold on the object. Returns false if the object is unknown.
  bool hold(Held& held, ObjectId id);

  /// Returns false if, during recovery, the answer to `message` could still change as more clients
  /// and stores report.
  [[nodiscard]] bool can_answer(wire::Reader message) const;
  void stop_awaiting(ClientId holder);
  void ask_for_inventory(NodeId node);
  /// Ends recovery once every holder and store has reported. In any case, runs the postponed
  /// actions that are ready.
  void finish_recovery_if_ready();
  void run_postponed();

  Journal& io_;
  link::Sessions sessions_{io_};
  StoreClients stores_{io_, sessions_};
  ObjectTable object_table_;
  /// The objects that each client holds. Every live client has an entry.
  std::unordered_map<ClientId, Held> holders_;
  /// The journaled clients, which a restarted directory must hear from.
  std::unordered_set<ClientId> on_record_;

  std::set<ClientId> awaited_holders_;
  std::set<NodeId> awaited_stores_;
  std::list<Postponed> postponed_;
};

}  // namespace rlrun::head
