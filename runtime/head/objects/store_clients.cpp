#include "runtime/head/objects/store_clients.hpp"

namespace rlrun::head {

void StoreClients::add(wire::Join::Reader node) {
  const NodeId id{node.getNode().getId()};
  if (node.getHostsHead()) heads_node_ = id;
  stores_[id].info = wire::build<wire::StoreInfo>([&](wire::StoreInfo::Builder info) {
    info.setNode(raw(id));
    info.setHostname(node.getNode().getHostname());
    info.setAddress(node.getAddress());
  });
}

void StoreClients::remove(NodeId node, const std::function<void(const Store&)>& on_gone) {
  const auto entry = stores_.extract(node);
  if (!entry) return;
  const Store& store = entry.mapped();
  sessions_.expel(link::store_client(node), "it counts this node as lost");
  on_gone(store);
  const auto answer = wire::failure_message(
      {Failure::Kind::unreachable, wire::read(store.info->getHostname()) + " is lost"});
  for (const auto& [number, request] : store.unanswered) request.second(*answer);
}

void StoreClients::on_present(NodeId node) {
  for (const auto& [number, request] : stores_.at(node).unanswered) {
    send(node, number, request.first);
  }
}

void StoreClients::on_answer(NodeId node, wire::Reader answer) {
  if (const auto request = stores_.at(node).unanswered.extract(answer.getRequest())) {
    request.mapped().second(answer);
  }
}

StoreClients::Store* StoreClients::find(NodeId node) {
  const auto found = stores_.find(node);
  return found == stores_.end() ? nullptr : &found->second;
}

NodeId StoreClients::other_than(NodeId node, std::uint64_t choice) const {
  if (node != heads_node_ && stores_.contains(heads_node_)) return heads_node_;
  if (stores_.size() < 2) return {};
  for (auto store = stores_.lower_bound(NodeId{choice});; ++store) {
    if (store == stores_.end()) store = stores_.begin();
    if (store->first != node) return store->first;
  }
}

void StoreClients::tell(NodeId node, const Build& build) { send(node, 0, build); }

void StoreClients::ask(NodeId node, Build build, Listener on_answer) {
  Store* store = find(node);
  if (store == nullptr) {
    return on_answer(*wire::failure_message(
        {Failure::Kind::unreachable, "one of these nodes is no longer in the cluster"}));
  }
  // The store sends requests on this link too, numbered upward from 1. Number the head's requests
  // downward, so that the numbers cannot collide.
  send(node, --last_request_, build);
  store->unanswered[last_request_] = {std::move(build), std::move(on_answer)};
}

void StoreClients::send(NodeId node, std::uint64_t request, const Build& build) {
  link::ReplyTo{sessions_.link_of(link::store_client(node)), request}.answer(links_, build);
}

}  // namespace rlrun::head
