// The RPC clients through which the head's object directory reaches each node's object store.
//
// A disconnected store misses one-way messages (`tell`), but its unanswered requests (`ask`) are
// resent when it reconnects.
#pragma once

#include <map>
#include <unordered_set>

#include "runtime/link/rpc_client.hpp"
#include "runtime/link/sessions.hpp"

namespace rlrun::head {

class StoreClients {
 public:
  using Build = link::RpcClient::Build;
  using Listener = link::RpcClient::Listener;
  /// What the head knows about one node's object store.
  struct Store {
    wire::Kept<wire::StoreInfo> info;
    std::unordered_set<ObjectId> objects{};  ///< The objects that the store has or is fetching.
    std::map<std::uint64_t, std::pair<Build, Listener>> unanswered{};
  };

  StoreClients(link::Links& links, link::Sessions& sessions) : links_(links), sessions_(sessions) {}

  void add(wire::Join::Reader node);
  /// Forgets the object store of a lost node. It first calls `on_gone`, and then fails the pending
  /// requests to that store.
  void remove(NodeId node, const std::function<void(const Store&)>& on_gone);
  /// Resends the unanswered requests to a store that has reconnected.
  void on_present(NodeId node);
  void on_answer(NodeId node, wire::Reader answer);

  /// Returns the node's store, or null if the node is lost.
  Store* find(NodeId node);
  [[nodiscard]] const std::map<NodeId, Store>& all() const { return stores_; }
  /// Chooses a node other than `node` to store a replica of an object, or returns a zero id if
  /// there is none. The head's node is preferred, since no network partition can separate it from
  /// the head. Otherwise the node is chosen by consistent hashing of `choice`.
  [[nodiscard]] NodeId other_than(NodeId node, std::uint64_t choice) const;

  void tell(NodeId node, const Build& build);
  /// Sends a request to a node's object store. The callback `build` writes the request, and runs
  /// again for each resend, so it must own everything that it captures.
  void ask(NodeId node, Build build, Listener on_answer);

 private:
  void send(NodeId node, std::uint64_t request, const Build& build);

  link::Links& links_;
  link::Sessions& sessions_;
  std::map<NodeId, Store> stores_;
  NodeId heads_node_{};
  std::uint64_t last_request_ = 0;
};

}  // namespace rlrun::head
