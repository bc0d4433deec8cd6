// The scheduler's books: who waits, and who holds what. decisions.cpp has its choices.
#include "placement/scheduler.hpp"

#include <utility>

namespace rlrun::placement {

void Scheduler::add_node(const Offer& offer, bool replaces) {
  nodes_.add(offer);
  pools_.on_joined(offer);
  nodes_to_come_ -= nodes_to_come_ > 0 && !replaces ? 1 : 0;
  changed_ = true;
}

std::vector<Ticket> Scheduler::remove_node(NodeId node) {
  nodes_.remove(node);
  pools_.on_lost(node);
  std::vector<Ticket> evicted = tenants(node);
  for (const Ticket ticket : evicted) holdings_.at(ticket).seat = {};
  for (const Ticket ticket : groups_on_[node]) {
    Group& group = groups_.at(ticket);
    std::erase_if(group.bundles, [&](const auto& entry) { return entry.second.seat.node == node; });
    if (!group.refusal && !waiting_.contains(ticket)) enqueue(group);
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
  for (auto& [ticket, group] : groups_) {
    if (group.filter.node == former) group.filter.node = heir;
  }
  std::vector<Waiter> moving;
  for (const auto& [shape, line] : lines_) {
    if (shape.filter.node != former) continue;
    for (const auto& [turn, ticket] : line.tickets) moving.push_back(waiting_.at(ticket));
  }
  for (const Waiter& waiter : moving) {
    Shape shape = waiter.line->first;
    shape.filter.node = heir;
    dequeue(waiter.asker.ticket);
    enqueue(waiter.asker, shape, waiter.preferred);
  }
}

std::vector<Ticket> Scheduler::tenants(NodeId node) const {
  const auto found = tenants_.find(node);
  if (found == tenants_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

Scheduler::Shape Scheduler::shape_of(const Request& request, Tenure tenure) {
  return {amounts_of(request.resources), request.filter, tenure, request.group, request.bundle};
}

void Scheduler::ask(const Asker& asker, const Request& request) {
  if (const auto group = groups_.find(request.group); group != groups_.end()) ++group->second.users;
  if (holdings_.contains(asker.ticket)) withdraw(asker.ticket);
  enqueue(asker, shape_of(request, asker.tenure), request.preferred);
}

void Scheduler::ask(const Asker& asker, const GroupRequest& request) {
  restore(asker, request, {});
}

void Scheduler::restore(const Asker& asker, const GroupRequest& request,
                        const std::vector<Position>& bundles) {
  Group& group = groups_.emplace(asker.ticket, group_of(request)).first->second;
  group.asker = asker;
  for (std::size_t index = 0; index < bundles.size(); ++index) {
    if (!nodes_.has(bundles[index].node)) continue;
    place(group, index, {bundles[index].node, {group.wanted.at(index), bundles[index].gpus}});
  }
  if (!is_granted(asker.ticket)) enqueue(group);
}

Grant Scheduler::restore(const Asker& asker, const Request& request, const Position& position) {
  if (const auto group = groups_.find(request.group); group != groups_.end()) ++group->second.users;
  if (!nodes_.has(position.node)) {
    holdings_.emplace(asker.ticket, Holding{{}, request.group});
    return {};
  }
  return hold(asker.ticket, {{position.node, {amounts_of(request.resources), position.gpus}},
                             request.group,
                             position.bundle,
                             asker.tenure != Tenure::lasting});
}

Position Scheduler::position(Ticket ticket) const {
  const auto found = holdings_.find(ticket);
  if (found == holdings_.end()) return {};
  return {found->second.seat.node, found->second.seat.share.gpus, found->second.bundle};
}

std::vector<Position> Scheduler::bundles(Ticket group) const {
  std::vector<Position> positions;
  const auto found = groups_.find(group);
  if (found == groups_.end()) return positions;
  for (const auto& [index, bundle] : found->second.bundles) {
    positions.resize(index);
    positions.push_back({bundle.seat.node, bundle.seat.share.gpus});
  }
  return positions;
}

void Scheduler::enqueue(const Group& group) {
  enqueue(group.asker, {.group = group.asker.ticket, .is_the_group = true}, {});
}

Scheduler::Group Scheduler::group_of(const GroupRequest& request) {
  Group group{{}, request.strategy, request.filter};
  for (const Resources& bundle : request.bundles) group.wanted.push_back(amounts_of(bundle));
  return group;
}

void Scheduler::enqueue(const Asker& asker, const Shape& shape, NodeId preferred) {
  const auto line = lines_.try_emplace(shape).first;
  const auto place =
      line->second.tickets.emplace(Turn{-asker.depth, asker.order}, asker.ticket).first;
  changed_ |= place == line->second.tickets.begin();
  waiting_.emplace(asker.ticket, Waiter{asker, preferred, line});
  newcomers_.push_back(asker.ticket);
}

void Scheduler::dequeue(Ticket ticket) {
  const auto entry = waiting_.extract(ticket);
  if (!entry) return;
  const auto& [asker, preferred, line] = entry.mapped();
  line->second.tickets.erase({-asker.depth, asker.order});
  if (line->second.tickets.empty()) lines_.erase(line);
}

void Scheduler::withdraw(Ticket ticket) {
  changed_ = true;
  if (const auto group = groups_.find(ticket); group != groups_.end()) {
    if (std::exchange(group->second.owned, false)) leave_group(ticket);
  } else if (const auto waiter = waiting_.find(ticket); waiter != waiting_.end()) {
    const Ticket its_group = waiter->second.line->first.group;
    dequeue(ticket);
    leave_group(its_group);
  } else if (holdings_.contains(ticket)) {
    set_lent(ticket, false);
    const Holding holding = std::move(holdings_.extract(ticket).mapped());
    change(holding, holding.seat.share, false, 1);
    tenants_[holding.seat.node].erase(ticket);
    leases_[holding.seat.node].erase(ticket);
    leave_group(holding.group);
  }
}

void Scheduler::leave_group(Ticket group) {
  const auto found = groups_.find(group);
  if (found == groups_.end() || --found->second.users > 0) return;
  dequeue(group);
  for (const auto& [index, bundle] : found->second.bundles) {
    nodes_.give_back(bundle.seat);
    groups_on_[bundle.seat.node].erase(group);
  }
  groups_.erase(found);
  dissolved_.push_back(group);
}

void Scheduler::set_lent(Ticket ticket, bool lent) {
  const auto found = holdings_.find(ticket);
  if (found == holdings_.end() || !found->second.is_lease ||
      std::exchange(found->second.lent, lent) == lent) {
    return;
  }
  change(found->second, {{{"cpus", amount_in(found->second.seat.share.amounts, "cpus")}}}, !lent,
         0);
  changed_ = true;
}

void Scheduler::place(Group& group, std::size_t index, const Seat& seat) {
  group.bundles.emplace(index, Bundle{seat, nodes_.stock(seat.node).part(seat.share)});
  nodes_.take(seat);
  groups_on_[seat.node].insert(group.asker.ticket);
}

Grant Scheduler::hold(Ticket ticket, const Holding& holding) {
  change(holding, holding.seat.share, true, 1);
  tenants_[holding.seat.node].insert(ticket);
  if (holding.is_lease && holding.group == Ticket{}) leases_[holding.seat.node].insert(ticket);
  holdings_.emplace(ticket, holding);
  const Stock& stock = holding.group == Ticket{}
                           ? nodes_.stock(holding.seat.node)
                           : groups_.at(holding.group).bundles.at(holding.bundle).stock;
  return {holding.seat.node, stock.gpu_ids(holding.seat.share)};
}

void Scheduler::change(const Holding& holding, const Share& share, bool take, int tenants) {
  if (holding.seat.node == NodeId{}) return;
  if (holding.group == Ticket{}) {
    const Seat seat{holding.seat.node, share};
    return take ? nodes_.take(seat, tenants) : nodes_.give_back(seat, tenants);
  }
  Stock& stock = groups_.at(holding.group).bundles.at(holding.bundle).stock;
  take ? stock.take(share) : stock.give_back(share);
}

bool Scheduler::is_granted(Ticket ticket) const {
  const auto group = groups_.find(ticket);
  if (group != groups_.end()) return group->second.bundles.size() == group->second.wanted.size();
  const auto holding = holdings_.find(ticket);
  return holding != holdings_.end() && holding->second.seat.node != NodeId{};
}

std::string Scheduler::reason(Ticket ticket) const {
  const auto found = waiting_.find(ticket);
  return found == waiting_.end() ? "" : found->second.line->second.reason;
}

}  // namespace rlrun::placement
