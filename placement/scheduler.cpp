// The scheduler's books: who waits, and who holds what. decisions.cpp has its choices.
#include "placement/scheduler.hpp"

#include <utility>

namespace rlrun::placement {

void Scheduler::add_node(const Offer& offer) {
  nodes_.add(offer);
  nodes_to_come_ -= nodes_to_come_ > 0 ? 1 : 0;
  changed_ = true;
}

void Scheduler::remove_node(NodeId node) {
  nodes_.remove(node);
  for (const Ticket ticket : std::set(tenants_[node])) withdraw(ticket);
  tenants_.erase(node);
  leases_.erase(node);
  changed_ = true;
}

Scheduler::Shape Scheduler::shape_of(const Request& request, Tenure tenure) {
  return {amounts_of(request.resources), request.filter, tenure, request.group, request.bundle};
}

void Scheduler::ask(const Asker& asker, const Request& request) {
  if (const auto group = groups_.find(request.group); group != groups_.end()) ++group->second.users;
  enqueue(asker, shape_of(request, asker.tenure), request.preferred);
}

void Scheduler::ask(const Asker& asker, const GroupRequest& request) {
  groups_.emplace(asker.ticket, group_of(request));
  enqueue(asker, {.filter = request.filter, .group = asker.ticket, .is_the_group = true}, {});
}

Scheduler::Group Scheduler::group_of(const GroupRequest& request) {
  Group group{{}, request.strategy};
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
  for (const Bundle& bundle : found->second.bundles) nodes_.give_back(bundle.seat);
  groups_.erase(found);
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

void Scheduler::hold(Ticket ticket, const Holding& holding) {
  change(holding, holding.seat.share, true, 1);
  tenants_[holding.seat.node].insert(ticket);
  if (holding.is_lease && holding.group == Ticket{}) leases_[holding.seat.node].insert(ticket);
  holdings_.emplace(ticket, holding);
}

void Scheduler::change(const Holding& holding, const Share& share, bool take, int tenants) {
  if (holding.group == Ticket{}) {
    const Seat seat{holding.seat.node, share};
    return take ? nodes_.take(seat, tenants) : nodes_.give_back(seat, tenants);
  }
  Stock& stock = groups_.at(holding.group).bundles[holding.bundle].stock;
  take ? stock.take(share) : stock.give_back(share);
}

bool Scheduler::is_granted(Ticket ticket) const {
  const auto group = groups_.find(ticket);
  return group != groups_.end() ? !group->second.bundles.empty() : holdings_.contains(ticket);
}

std::string Scheduler::reason(Ticket ticket) const {
  const auto found = waiting_.find(ticket);
  return found == waiting_.end() ? "" : found->second.line->second.reason;
}

}  // namespace rlrun::placement
