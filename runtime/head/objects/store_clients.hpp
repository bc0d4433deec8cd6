// The nodes' stores, as the directory reaches them.
//
// A store that is away misses what it is told, and is asked again when it is back.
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
  struct Store {
    wire::Kept<wire::StoreInfo> info;
    std::unordered_set<ObjectId> objects{};  ///< Those that it has or is getting.
    std::map<std::uint64_t, std::pair<Build, Listener>> unanswered{};
  };

  StoreClients(link::Links& links, link::Sessions& sessions) : links_(links), sessions_(sessions) {}

  void add(wire::Join::Reader node);
  /// `on_gone` runs before what it was asked is failed.
  void remove(NodeId node, const std::function<void(const Store&)>& on_gone);
  void on_present(NodeId node);
  void on_answer(NodeId node, wire::Reader answer);

  /// Null if it is lost.
  Store* find(NodeId node);
  [[nodiscard]] const std::map<NodeId, Store>& all() const { return stores_; }
  /// The head's if that will do, since it cannot be cut off. None if there is no other.
  [[nodiscard]] NodeId other_than(NodeId node, std::uint64_t choice) const;

  void tell(NodeId node, const Build& build);
  /// `build` must own what it uses.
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
