#include "placement/cluster_resources.hpp"

#include <algorithm>

namespace rlrun::placement {
namespace {

/// The scheduler caches, for each distinct resource request, the set of nodes that have room for
/// it. This limits the number of such sets, since every allocation must update them all.
constexpr std::size_t kMaxIndices = 32;

}  // namespace

const Amounts& claimed_on(const Claims& claims, NodeId node) {
  static const Amounts nothing;
  const auto found = claims.find(node);
  return found == claims.end() ? nothing : found->second;
}

void ClusterResources::add(const NodeResources& offer) {
  const ResourcePool resource_pool(amounts_of(offer.node.resources), offer.gpus);
  list(slots_
           .emplace(NodeId{offer.node.id}, Slot{offer.node, offer.network_switch, resource_pool,
                                                resource_pool, ++arrivals_, 0, offer.only_by_name})
           .first->second);
}

void ClusterResources::remove(NodeId node) {
  if (const auto slot = slots_.extract(node)) unlist(slot.mapped());
}

Resources ClusterResources::taken_on(NodeId node) const {
  if (!has(node)) return {};
  const Slot& slot = slots_.at(node);
  const auto units = [&](const std::string& name) {
    return slot.empty.free(name) - slot.now.free(name);
  };
  const auto wholes = [&](const std::string& name) {
    return static_cast<double>(units(name)) / kWhole;
  };
  Resources taken{wholes("cpus"), wholes("gpus"), static_cast<std::size_t>(units("memory"))};
  for (const auto& [name, amount] : slot.node.resources.custom) taken.custom[name] = wholes(name);
  return taken;
}

bool ClusterResources::passes(const Slot& slot, const Filter& filter) {
  const bool is_meant = filter.node != NodeId{}
                            ? filter.node == NodeId{slot.node.id}
                            : !slot.only_by_name || filter.labels.contains("hostname");
  return is_meant && std::ranges::includes(slot.node.labels, filter.labels);
}

bool ClusterResources::fits(const Slot& slot, const Shape& shape) {
  return std::ranges::includes(slot.node.labels, shape.second) && !slot.now.shortage(shape.first);
}

void ClusterResources::list(const Slot& slot) {
  for (auto& [shape, index] : indices_) {
    if (fits(slot, shape)) index.insert(key_of(slot));
  }
}

void ClusterResources::unlist(const Slot& slot) {
  for (auto& [shape, index] : indices_) index.erase(key_of(slot));
}

const std::set<ClusterResources::Key>& ClusterResources::index_for(const Shape& shape) {
  if (const auto found = indices_.find(shape); found != indices_.end()) return found->second;
  if (indices_.size() >= kMaxIndices) indices_.clear();
  std::set<Key>& index = indices_[shape];
  for (const auto& [id, slot] : slots_) {
    if (fits(slot, shape)) index.insert(key_of(slot));
  }
  return index;
}

std::optional<Assignment> ClusterResources::find_assignment(const Amounts& wanted,
                                                            const Filter& filter,
                                                            const Claims& claims) {
  const auto place_on = [&](NodeId node) -> std::optional<Assignment> {
    const auto found = slots_.find(node);
    if (found == slots_.end() || !passes(found->second, filter) ||
        found->second.now.shortage(wanted, claimed_on(claims, node))) {
      return std::nullopt;
    }
    return Assignment{node, found->second.now.choices(wanted).front()};
  };
  if (filter.node != NodeId{}) return place_on(filter.node);
  for (const Key& key : index_for({wanted, filter.labels})) {
    if (auto assignment = place_on(std::get<NodeId>(key))) return assignment;
  }
  return std::nullopt;
}

void ClusterResources::take(const Assignment& assignment, int tenants) {
  const auto found = slots_.find(assignment.node);
  if (found == slots_.end()) return;
  unlist(found->second);
  found->second.now.take(assignment.allocation);
  found->second.tenants += tenants;
  list(found->second);
}

void ClusterResources::give_back(const Assignment& assignment, int tenants) {
  const auto found = slots_.find(assignment.node);
  if (found == slots_.end()) return;
  unlist(found->second);
  found->second.now.give_back(assignment.allocation);
  found->second.tenants -= tenants;
  list(found->second);
}

bool ClusterResources::could_hold(const Amounts& wanted, const Filter& filter, View view) const {
  const auto could = [&](const auto& entry) {
    const Slot& slot = entry.second;
    return passes(slot, filter) && !(view == View::now ? slot.now : slot.empty).shortage(wanted);
  };
  if (filter.node == NodeId{}) return std::ranges::any_of(slots_, could);
  return has(filter.node) && could(*slots_.find(filter.node));
}

std::optional<ClusterResources::Miss> ClusterResources::closest_miss(const Amounts& wanted,
                                                                     const Filter& filter,
                                                                     View view,
                                                                     const Claims& claims) const {
  std::optional<Miss> best;
  std::pair<double, std::uint64_t> least_lack;
  for (const auto& [id, slot] : slots_) {
    if (!passes(slot, filter) || (view == View::now && slot.empty.shortage(wanted))) continue;
    const auto shortage =
        (view == View::now ? slot.now : slot.empty).shortage(wanted, claimed_on(claims, id));
    if (!shortage) continue;
    const std::pair lack(
        1 - static_cast<double>(shortage->there) / static_cast<double>(shortage->wanted),
        slot.arrival);
    if (best && lack >= least_lack) continue;
    best = {id, *shortage};
    least_lack = lack;
  }
  return best;
}

std::vector<Candidate> ClusterResources::candidates(const Filter& filter, View view,
                                                    const Claims& claims) const {
  std::map<std::tuple<std::int64_t, std::int64_t, Key>, const Slot*> by_room;
  for (const auto& [id, slot] : slots_) {
    if (passes(slot, filter)) {
      by_room[{-slot.now.free("gpus"), -slot.now.free("cpus"), key_of(slot)}] = &slot;
    }
  }
  std::vector<Candidate> all;
  all.reserve(by_room.size());
  for (const auto& [room, slot] : by_room) {
    all.push_back(
        {NodeId{slot->node.id}, slot->network_switch, view == View::now ? slot->now : slot->empty});
    all.back().resource_pool.take({claimed_on(claims, all.back().node)});
  }
  return all;
}

}  // namespace rlrun::placement
