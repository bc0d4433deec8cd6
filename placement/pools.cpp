#include "placement/pools.hpp"

namespace rlrun::placement {
namespace {

NodeResources unseen_node(const Pool& pool) {
  Overrides known = pool.known;
  known.gpus = known.gpus.value_or(64);
  NodeResources offer =
      make_offer({"a node of " + pool.name, 1e6, std::size_t{1} << 50U}, {}, known);
  offer.node.labels.erase("hostname");
  offer.pool = pool.name;
  return offer;
}

}  // namespace

Pools::Pools(const std::vector<Pool>& pools) {
  for (const Pool& pool : pools) {
    recount(entries_.emplace(pool.name, Entry{pool, unseen_node(pool)}).first->second);
  }
}

void Pools::on_joined(const NodeResources& offer) {
  const auto found = entries_.find(offer.pool);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  members_[NodeId{offer.node.id}] = offer.pool;
  ++entry.present;
  entry.model = offer;
  if (!entry.pool.is_one_host) {
    for (const char* own : {"hostname", "vm"}) entry.model.node.labels.erase(own);
  }
  recount(entry);
}

void Pools::on_lost(NodeId node) {
  const auto member = members_.extract(node);
  if (!member) return;
  Entry& entry = entries_.at(member.mapped());
  --entry.present;
  recount(entry);
}

void Pools::recount(Entry& entry) {
  for (const NodeId id : std::exchange(entry.vacant, {})) vacancies_.remove(id);
  while (entry.present + entry.vacant.size() < entry.pool.most) {
    // Placeholders for nodes that could still join get even ids. Real nodes have odd ids, so the
    // two cannot collide.
    entry.model.node.id = last_id_ += 2;
    vacancies_.add(entry.model);
    entry.vacant.push_back(NodeId{last_id_});
  }
}

std::vector<NodeResources> Pools::offers() const {
  std::vector<NodeResources> all;
  for (const auto& [name, entry] : entries_) {
    for (const NodeId id : entry.vacant) all.emplace_back(entry.model).node.id = raw(id);
  }
  return all;
}

}  // namespace rlrun::placement
