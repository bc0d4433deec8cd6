// The head's object directory: who holds each stored object, and where its copies are.
//
// 1. An object is freed, on every node, when it has no holder (O1).
// 2. A dead process's holds last a little longer, for the refs that it sent before it died.
// 3. While an object has a copy, one copy is primary, and its store will not drop it.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "runtime/head/copies.hpp"
#include "runtime/head/keeper.hpp"
#include "runtime/link/requester.hpp"

namespace rlrun::head {

class Directory final : link::Handler, public Keeper {
 public:
  static constexpr std::chrono::seconds kGraceAfterDeath{2};

  explicit Directory(link::Io& io);

  // These are for other services, and may be called from any thread.
  void keep(std::vector<ObjectId> objects) override;
  void let_go(std::vector<ObjectId> objects) override;
  void on_node_lost(NodeId node) override;
  void on_token_freed(std::function<void(ObjectId)> listener) override {
    on_token_freed_ = std::move(listener);
  }

 private:
  using Listener = link::Requester::Listener;
  struct Object {
    std::size_t size;
    Copies copies;
    std::size_t holders = 0;
  };
  struct Store {
    LinkId link;
    wire::Kept<wire::StoreInfo> info;
    std::unordered_set<ObjectId> objects{};
    std::map<std::uint64_t, Listener> unanswered{};
    std::set<LinkId> holders{};  ///< The processes of its node. If that falls silent, so do they.
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void on_store_message(NodeId node, const link::ReplyTo& asker, wire::Reader message);

  void add_holder(LinkId holder, NodeId node);
  void announce(LinkId holder, wire::Announce::Reader announce);
  void hold(LinkId holder, ObjectId id);
  void drop_holder(ObjectId id);
  void locate(NodeId reader, const link::ReplyTo& asker, wire::Locate::Reader locate);
  void add_copy(NodeId node, ObjectId id);
  void drop_copy(NodeId node, ObjectId id);
  void drop_store(NodeId node);
  void broadcast(const link::ReplyTo& asker, wire::Broadcast::Reader broadcast);
  void fetch(NodeId node, ObjectId id, Listener on_answer);
  void tell(NodeId node, const link::Requester::Build& build);
  void ask(NodeId node, const link::Requester::Build& build, Listener on_answer);

  link::Io& io_;
  std::unordered_map<ObjectId, Object> objects_;
  std::map<LinkId, std::unordered_set<ObjectId>> held_;
  std::map<NodeId, Store> stores_;
  std::map<LinkId, NodeId> store_links_;
  std::map<LinkId, NodeId> holders_nodes_;
  std::function<void(ObjectId)> on_token_freed_;
  NodeId heads_node_{};
  std::uint64_t last_request_ = 0;
};

}  // namespace rlrun::head
