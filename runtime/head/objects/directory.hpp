// The head's object directory: who holds which object.
//
// 1. A client's holds end when the control service says that it is gone, and a little later, for
//    the refs that it sent before. A hold that comes later still is told that it has missed.
// 2. Holds are not in the journal; only who has any is. A restarted directory rebuilds its table:
// it hears
//    from each of those, then from each store. Until then it frees nothing, and calls nothing lost.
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
  struct Postponed {
    std::function<bool()> is_ready;
    Action action;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& /*why*/) override { sessions_.on_closed(link); }
  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void on_holder_message(ClientId holder, const link::ReplyTo& asker, wire::Reader message);
  void on_store_message(NodeId node, const link::ReplyTo& asker, wire::Reader message);

  void restate(Held& held, wire::Introduction::Reader introduction);
  /// False if the object is not known.
  bool hold(Held& held, ObjectId id);

  /// False if the answer could change as more clients are heard.
  [[nodiscard]] bool can_answer(wire::Reader message) const;
  void stop_awaiting(ClientId holder);
  void ask_for_inventory(NodeId node);
  void update_resources();
  void run_postponed();

  Journal& io_;
  link::Sessions sessions_{io_};
  StoreClients stores_{io_, sessions_};
  ObjectTable object_table_;
  std::unordered_map<ClientId, Held> holders_;  ///< Has every live client.
  std::unordered_set<ClientId> on_record_;

  std::set<ClientId> awaited_holders_;
  std::set<NodeId> awaited_stores_;
  std::list<Postponed> postponed_;
};

}  // namespace rlrun::head
