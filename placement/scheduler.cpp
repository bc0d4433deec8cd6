// The scheduler's bookkeeping of pending and granted resource requests. The logic that decides
// which requests to grant is in decisions.cpp.
#include "placement/scheduler.hpp"

#include <utility>

namespace rlrun::placement {

void Scheduler::add_node(const NodeResources& offer, bool replaces) {
  nodes_.add(offer);
  pools_.on_joined(offer);
  nodes_to_come_ -= nodes_to_come_ > 0 && !replaces ? 1 : 0;
  changed_ = true;
}

std::vector<RequestId> Scheduler::remove_node(NodeId node) {
  nodes_.remove(node);
  pools_.on_lost(node);
  std::vector<RequestId> evicted = tenants(node);
  for (const RequestId request_id : evicted) holdings_.at(request_id).assignment = {};
  for (const RequestId request_id : groups_on_[node]) {
    Group& group = groups_.at(request_id);
    std::erase_if(group.bundles,
                  [&](const auto& entry) { return entry.second.assignment.node == node; });
    if (!group.refusal && !waiting_.contains(request_id)) enqueue(group);
  }
  groups_on_.erase(node);
  tenants_.erase(node);
  leases_.erase(node);
  changed_ = true;
  return evicted;
}

void Scheduler::stop_expecting(NodeId lost) {
  pools_.stop_expecting(lost);
  changed_ = true;
}

void Scheduler::hand_over(NodeId former, NodeId heir) {
  stop_expecting(former);
  for (auto& [request_id, group] : groups_) {
    if (group.filter.node == former) group.filter.node = heir;
  }
  std::vector<Waiter> moving;
  for (const auto& [shape, line] : lines_) {
    if (shape.filter.node != former) continue;
    for (const auto& [turn, request_id] : line.request_ids)
      moving.push_back(waiting_.at(request_id));
  }
  for (const Waiter& waiter : moving) {
    Shape shape = waiter.line->first;
    shape.filter.node = heir;
    dequeue(waiter.info.request_id);
    enqueue(waiter.info, shape, waiter.preferred);
  }
}

std::vector<RequestId> Scheduler::tenants(NodeId node) const {
  const auto found = tenants_.find(node);
  if (found == tenants_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

Scheduler::Shape Scheduler::shape_of(const Request& request, RequestKind request_kind) {
  return {amounts_of(request.resources), request.filter, request_kind, request.group,
          request.bundle};
}

void Scheduler::ask(const RequestInfo& info, const Request& request) {
  if (const auto group = groups_.find(request.group); group != groups_.end()) ++group->second.users;
  if (holdings_.contains(info.request_id)) withdraw(info.request_id);
  enqueue(info, shape_of(request, info.request_kind), request.preferred);
}

void Scheduler::ask(const RequestInfo& info, const GroupRequest& request) {
  restore(info, request, {});
}

void Scheduler::restore(const RequestInfo& info, const GroupRequest& request,
                        const std::vector<Position>& bundles) {
  Group& group = groups_.emplace(info.request_id, group_of(request)).first->second;
  group.info = info;
  for (std::size_t index = 0; index < bundles.size(); ++index) {
    if (!nodes_.has(bundles[index].node)) continue;
    place(group, index, {bundles[index].node, {group.wanted.at(index), bundles[index].gpus}});
  }
  if (!is_granted(info.request_id)) enqueue(group);
}

Grant Scheduler::restore(const RequestInfo& info, const Request& request,
                         const Position& position) {
  if (const auto group = groups_.find(request.group); group != groups_.end()) ++group->second.users;
  if (!nodes_.has(position.node)) {
    holdings_.emplace(info.request_id, Holding{{}, request.group});
    return {};
  }
  return hold(info.request_id, {{position.node, {amounts_of(request.resources), position.gpus}},
                                request.group,
                                position.bundle,
                                info.request_kind != RequestKind::lasting});
}

Position Scheduler::position(RequestId request_id) const {
  const auto found = holdings_.find(request_id);
  if (found == holdings_.end()) return {};
  return {found->second.assignment.node, found->second.assignment.allocation.gpus,
          found->second.bundle};
}

std::vector<Position> Scheduler::bundles(RequestId group) const {
  std::vector<Position> positions;
  const auto found = groups_.find(group);
  if (found == groups_.end()) return positions;
  for (const auto& [index, bundle] : found->second.bundles) {
    positions.resize(index);
    positions.push_back({bundle.assignment.node, bundle.assignment.allocation.gpus});
  }
  return positions;
}

void Scheduler::enqueue(const Group& group) {
  enqueue(group.info, {.group = group.info.request_id, .is_the_group = true}, {});
}

Scheduler::Group Scheduler::group_of(const GroupRequest& request) {
  Group group{{}, request.strategy, request.filter};
  for (const Resources& bundle : request.bundles) group.wanted.push_back(amounts_of(bundle));
  return group;
}

void Scheduler::enqueue(const RequestInfo& info, const Shape& shape, NodeId preferred) {
  const auto line = lines_.try_emplace(shape).first;
  const auto place =
      line->second.request_ids.emplace(Turn{-info.depth, info.order}, info.request_id).first;
  changed_ |= place == line->second.request_ids.begin();
  waiting_.emplace(info.request_id, Waiter{info, preferred, line});
  newcomers_.push_back(info.request_id);
}

void Scheduler::dequeue(RequestId request_id) {
  const auto entry = waiting_.extract(request_id);
  if (!entry) return;
  const auto& [info, preferred, line] = entry.mapped();
  line->second.request_ids.erase({-info.depth, info.order});
  if (line->second.request_ids.empty()) lines_.erase(line);
}

void Scheduler::withdraw(RequestId request_id) {
  changed_ = true;
  if (const auto group = groups_.find(request_id); group != groups_.end()) {
    if (std::exchange(group->second.owned, false)) leave_group(request_id);
  } else if (const auto waiter = waiting_.find(request_id); waiter != waiting_.end()) {
    const RequestId its_group = waiter->second.line->first.group;
    dequeue(request_id);
    leave_group(its_group);
  } else if (holdings_.contains(request_id)) {
    set_lent(request_id, false);
    const Holding holding = std::move(holdings_.extract(request_id).mapped());
    change(holding, holding.assignment.allocation, false, 1);
    tenants_[holding.assignment.node].erase(request_id);
    leases_[holding.assignment.node].erase(request_id);
    leave_group(holding.group);
  }
}

void Scheduler::leave_group(RequestId group) {
  const auto found = groups_.find(group);
  if (found == groups_.end() || --found->second.users > 0) return;
  dequeue(group);
  for (const auto& [index, bundle] : found->second.bundles) {
    nodes_.give_back(bundle.assignment);
    groups_on_[bundle.assignment.node].erase(group);
  }
  groups_.erase(found);
  dissolved_.push_back(group);
}

void Scheduler::set_lent(RequestId request_id, bool lent) {
  const auto found = holdings_.find(request_id);
  if (found == holdings_.end() || !found->second.is_lease ||
      std::exchange(found->second.lent, lent) == lent) {
    return;
  }
  change(found->second,
         {{{"cpus", amount_in(found->second.assignment.allocation.amounts, "cpus")}}}, !lent, 0);
  changed_ = true;
}

void Scheduler::place(Group& group, std::size_t index, const Assignment& assignment) {
  group.bundles.emplace(
      index, Bundle{assignment, nodes_.resource_pool(assignment.node).part(assignment.allocation)});
  nodes_.take(assignment);
  groups_on_[assignment.node].insert(group.info.request_id);
}

Grant Scheduler::hold(RequestId request_id, const Holding& holding) {
  change(holding, holding.assignment.allocation, true, 1);
  tenants_[holding.assignment.node].insert(request_id);
  if (holding.is_lease && holding.group == RequestId{})
    leases_[holding.assignment.node].insert(request_id);
  holdings_.emplace(request_id, holding);
  const ResourcePool& resource_pool =
      holding.group == RequestId{}
          ? nodes_.resource_pool(holding.assignment.node)
          : groups_.at(holding.group).bundles.at(holding.bundle).resource_pool;
  return {holding.assignment.node, resource_pool.gpu_ids(holding.assignment.allocation)};
}

void Scheduler::change(const Holding& holding, const Allocation& allocation, bool take,
                       int tenants) {
  if (holding.assignment.node == NodeId{}) return;
  if (holding.group == RequestId{}) {
    const Assignment assignment{holding.assignment.node, allocation};
    return take ? nodes_.take(assignment, tenants) : nodes_.give_back(assignment, tenants);
  }
  ResourcePool& resource_pool = groups_.at(holding.group).bundles.at(holding.bundle).resource_pool;
  take ? resource_pool.take(allocation) : resource_pool.give_back(allocation);
}

bool Scheduler::is_granted(RequestId request_id) const {
  const auto group = groups_.find(request_id);
  if (group != groups_.end()) return group->second.bundles.size() == group->second.wanted.size();
  const auto holding = holdings_.find(request_id);
  return holding != holdings_.end() && holding->second.assignment.node != NodeId{};
}

std::string Scheduler::reason(RequestId request_id) const {
  const auto found = waiting_.find(request_id);
  return found == waiting_.end() ? "" : found->second.line->second.reason;
}

}  // namespace rlrun::placement
