// The head's object directory: the service that tracks which clients hold a reference to each
// object, and which nodes store it.
//
// 1. When a client is gone, its references are released only after a grace period, so that the
//    processes to which it sent object refs have time to register their own. A request to reference
//    an object that is already freed is answered with a `missed` message that lists the object.
// 2. The journal does not record references, only the clients that may hold some. A restarted
//    directory rebuilds its table from the reports of those clients, and then of each object store.
//    Until it has all reports, it frees no object and declares none lost.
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
  /// An action that is postponed while the directory recovers from a head restart. It runs as soon
  /// as its own readiness check passes, or at the latest when recovery ends.
  struct Postponed {
    std::function<bool()> is_ready;
    Action action;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { sessions_.on_closed(link); }
  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void on_holder_message(ClientId holder, const link::ReplyTo& reply_to, wire::Reader message);
  void on_store_message(NodeId node, const link::ReplyTo& reply_to, wire::Reader message);

  /// Replaces the object references recorded for a reconnecting client with those that it lists in
  /// its handshake, `introduction`.
  void restate(Held& held, wire::Introduction::Reader introduction);
  /// Adds a client's reference to the object. Returns false if the object is unknown.
  bool hold(Held& held, ObjectId id);

  /// Returns whether a request can be answered while the directory is still recovering from a head
  /// restart. The request must wait if reports from more clients or stores could change the answer.
  [[nodiscard]] bool can_answer(wire::Reader message) const;
  void stop_awaiting(ClientId holder);
  void ask_for_inventory(NodeId node);
  /// Finishes recovery from a head restart, if every client and object store has reported its
  /// objects. In any case, it runs the actions postponed by the recovery that are now ready.
  void finish_recovery_if_ready();
  void run_postponed();

  Journal& io_;
  link::Sessions sessions_{io_};
  StoreClients stores_{io_, sessions_};
  ObjectTable object_table_;
  /// The objects to which each client holds a reference. Every live client has an entry.
  std::unordered_map<ClientId, Held> holders_;
  /// The clients that, according to the journal, may hold object references. After a head restart,
  /// the directory waits for each of them to report its references.
  std::unordered_set<ClientId> on_record_;

  std::set<ClientId> awaited_holders_;
  std::set<NodeId> awaited_stores_;
  std::list<Postponed> postponed_;
};

}  // namespace rlrun::head
