// The scheduler's decisions: which request goes next, which resources it gets, and which are
// reserved for requests that must wait.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "placement/reasons.hpp"
#include "placement/scheduler.hpp"

namespace rlrun::placement {
namespace {

using View = ClusterResources::View;

/// Returns the half-open range of the bundle indices that a request may use.
std::pair<std::size_t, std::size_t> range_of(int bundle, std::size_t count) {
  if (bundle == Request::kAnyBundle) return {0, count};
  return {bundle, bundle + 1};
}

/// Returns the nodes to list in the error message for a request that cannot be scheduled. These are
/// the current nodes if any of them passes `filter`, and otherwise the nodes that could still join
/// the cluster.
const ClusterResources& most_telling(const ClusterResources& nodes, const Pools& pools,
                                     const Filter& filter) {
  return nodes.could_hold({}, filter, View::empty) ? nodes : pools.vacancies();
}

std::string behind(const std::string& claimant) {
  return fmt::format("waits behind {}, which asked first", claimant);
}

}  // namespace

std::optional<std::string> Scheduler::why_infeasible(const Request& request) const {
  return why_infeasible(shape_of(request, RequestKind::lasting));
}

std::optional<std::string> Scheduler::why_infeasible(const GroupRequest& request) const {
  return why_infeasible(group_of(request));
}

std::optional<std::string> Scheduler::why_infeasible(const Shape& shape) const {
  if (shape.is_the_group) return why_infeasible(groups_.at(shape.group));
  if (shape.group != RequestId{}) return why_infeasible_in_group(shape);
  if (nodes_to_come_ > 0 ||
      pools_.vacancies().could_hold(shape.amounts, shape.filter, View::empty)) {
    return std::nullopt;
  }
  return why_not(most_telling(nodes_, pools_, shape.filter), shape.amounts, shape.filter,
                 View::empty);
}

std::optional<std::string> Scheduler::why_infeasible(const Group& group) const {
  const Filter& filter = group.filter;
  if (nodes_to_come_ > 0) return std::nullopt;
  std::vector<Candidate> candidates = nodes_.candidates(filter, View::empty, {});
  std::ranges::move(pools_.vacancies().candidates(filter, View::empty, {}),
                    std::back_inserter(candidates));
  if (pack_bundles(group.wanted, group.strategy, candidates)) return std::nullopt;
  return why_not(most_telling(nodes_, pools_, filter), group.wanted, group.strategy, filter,
                 View::empty);
}

std::optional<std::string> Scheduler::why_infeasible_in_group(const Shape& shape) const {
  const auto found = groups_.find(shape.group);
  if (found == groups_.end()) return "needs a placement group that is gone";
  const Group& group = found->second;
  const auto [first, end] = range_of(shape.bundle, group.wanted.size());
  if (end > group.wanted.size()) {
    return fmt::format("needs bundle {} of a placement group that has {}", shape.bundle,
                       group.wanted.size());
  }
  std::string reason = "needs a placement group that " + group.refusal.value_or("");
  for (std::size_t index = first; index < end; ++index) {
    if (group.refusal && !group.bundles.contains(index)) continue;
    const auto lacks = [&](const auto& wanted) {
      return amount_in(group.wanted[index], wanted.first) < wanted.second;
    };
    const auto lack = std::ranges::find_if(shape.amounts, lacks);
    if (lack == shape.amounts.end()) return std::nullopt;
    reason = why_not_in_bundle(
        {lack->first, lack->second, amount_in(group.wanted[index], lack->first)}, View::empty);
  }
  return reason;
}

Decisions Scheduler::decide() {
  Round round;
  while (std::exchange(changed_, false)) {
    round = {std::move(round.decisions)};
    std::map<Turn, Lines::iterator> firsts;
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      firsts.emplace(line->second.request_ids.begin()->first, line);
    }
    while (!firsts.empty()) {
      const Lines::iterator line = firsts.extract(firsts.begin()).mapped();
      const bool has_more = line->second.request_ids.size() > 1;
      if (serve(line, round) && has_more)
        firsts.emplace(line->second.request_ids.begin()->first, line);
    }
    // Release the refused requests' references to placement groups only after the loop. Releasing
    // the last reference erases the placement group's request queue, which the loop may still use.
    for (const RequestId group : round.groups_left) leave_group(group);
    changed_ |= !round.groups_left.empty();
  }
  std::ranges::copy(std::exchange(newcomers_, {}), std::back_inserter(round.decisions.waiting));
  std::erase_if(round.decisions.waiting,
                [&](RequestId request_id) { return !waiting_.contains(request_id); });
  round.decisions.dissolved = std::exchange(dissolved_, {});
  return std::move(round.decisions);
}

bool Scheduler::serve(Lines::iterator line, Round& round) {
  const Shape& shape = line->first;
  const RequestId request_id = line->second.request_ids.begin()->second;
  const Waiter& waiter = waiting_.at(request_id);
  const auto reason = shape.is_the_group           ? try_group(groups_.at(request_id), round)
                      : shape.group != RequestId{} ? try_in_group(shape, waiter, round)
                                                   : try_on_nodes(shape, waiter, round);
  const auto refusal = reason ? why_infeasible(shape) : std::nullopt;
  if (reason && !refusal) {
    if (std::exchange(line->second.reason, *reason) != *reason) {
      round.decisions.waiting.push_back(request_id);
    }
    return false;
  }
  if (refusal) {
    round.decisions.refused.emplace_back(request_id, *refusal);
    if (shape.is_the_group) groups_.at(request_id).refusal = refusal;
    if (!shape.is_the_group && shape.group != RequestId{}) round.groups_left.push_back(shape.group);
  }
  // After a placement group is granted or refused, run another scheduling pass. Requests that wait
  // for that placement group may already have been tried in this pass.
  changed_ |= shape.is_the_group;
  dequeue(request_id);
  return true;
}

std::optional<std::string> Scheduler::try_on_nodes(const Shape& shape, const Waiter& waiter,
                                                   Round& round) {
  const bool is_lease = shape.request_kind != RequestKind::lasting;
  const Claims& claims = is_lease ? round.firm_claims : round.claims;
  std::optional<Assignment> assignment;
  if (nodes_.takes_any(waiter.preferred) && shape.filter.node == NodeId{}) {
    assignment =
        nodes_.find_assignment(shape.amounts, {waiter.preferred, shape.filter.labels}, claims);
  }
  if (!assignment) assignment = nodes_.find_assignment(shape.amounts, shape.filter, claims);
  if (assignment) {
    round.decisions.granted.emplace_back(
        waiter.info.request_id,
        hold(waiter.info.request_id, {.assignment = *assignment, .is_lease = is_lease}));
    return std::nullopt;
  }
  const auto miss = nodes_.closest_miss(shape.amounts, shape.filter, View::now, claims);
  if (!miss && pools_.vacancies().could_hold(shape.amounts, shape.filter, View::empty)) {
    return "needs a node that is yet to come";
  }
  if (!miss) return why_not(nodes_, shape.amounts, shape.filter, View::empty).value_or("");
  std::string reason = why_not(nodes_, shape.amounts, shape.filter, View::now)
                           .value_or(behind(round.first_claimant));
  if (shape.request_kind != RequestKind::further_lease) {
    claim({{miss->node, {shape.amounts}}}, waiter.info, round);
  }
  return reason;
}

std::optional<std::string> Scheduler::try_in_group(const Shape& shape, const Waiter& waiter,
                                                   Round& round) {
  if (auto refusal = why_infeasible_in_group(shape)) return refusal;
  const Group& group = groups_.at(shape.group);
  std::string why = "its placement group " + reason(shape.group);
  const auto [first, end] = range_of(shape.bundle, group.wanted.size());
  for (auto entry = group.bundles.lower_bound(first);
       entry != group.bundles.end() && entry->first < end; ++entry) {
    const auto& [assignment, resource_pool] = entry->second;
    if (const auto shortage = resource_pool.shortage(shape.amounts)) {
      why = why_not_in_bundle(*shortage, View::now);
      continue;
    }
    const Holding holding{{assignment.node, resource_pool.choices(shape.amounts).front()},
                          shape.group,
                          entry->first,
                          shape.request_kind != RequestKind::lasting};
    round.decisions.granted.emplace_back(waiter.info.request_id,
                                         hold(waiter.info.request_id, holding));
    return std::nullopt;
  }
  return why;
}

std::vector<Amounts> Scheduler::Group::missing() const {
  std::vector<Amounts> amounts;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (!bundles.contains(index)) amounts.push_back(wanted[index]);
  }
  return amounts;
}

std::optional<std::vector<Assignment>> Scheduler::fit_missing(const Group& group,
                                                              const ClusterResources& nodes,
                                                              View view, const Claims& claims) {
  std::set<NodeId> taboo;
  for (const auto& [index, bundle] : group.bundles) {
    if (group.strategy == Placement::strict_spread) taboo.insert(bundle.assignment.node);
  }
  std::vector<Candidate> candidates = nodes.candidates(group.filter, view, claims);
  std::erase_if(candidates, [&](const Candidate& one) { return taboo.contains(one.node); });
  return pack_bundles(group.missing(), group.strategy, candidates);
}

std::optional<std::string> Scheduler::try_group(Group& group, Round& round) {
  const auto fit = [&](View view, const Claims& claims) {
    return fit_missing(group, nodes_, view, claims);
  };
  if (const auto assignments = fit(View::now, round.claims)) {
    for (std::size_t index = 0; const Assignment& assignment : *assignments) {
      while (group.bundles.contains(index)) ++index;
      place(group, index, assignment);
    }
    round.decisions.granted.push_back({group.info.request_id, {}});
    return std::nullopt;
  }
  const auto plan = fit(View::empty, {});
  std::string reason = !round.claims.empty() && fit(View::now, {})
                           ? behind(round.first_claimant)
                           : why_not(nodes_, group.missing(), group.strategy, group.filter,
                                     plan ? View::now : View::empty);
  if (plan) claim(*plan, group.info, round);
  return reason;
}

void Scheduler::claim(const std::vector<Assignment>& assignments, const RequestInfo& claimant,
                      Round& round) {
  Claims wanted;
  for (const Assignment& assignment : assignments)
    add_to(wanted[assignment.node], assignment.allocation.amounts);
  std::vector<RequestId> in_the_way;
  bool firm = true;
  for (const auto& [node, amounts] : wanted) {
    Amounts with_earlier = amounts;
    for (auto& [resource, amount] : with_earlier) {
      amount += amount_in(claimed_on(round.firm_claims, node), resource);
    }
    const auto leases = leases_in_the_way(node, with_earlier);
    firm &= leases.has_value();
    if (leases) in_the_way.insert(in_the_way.end(), leases->begin(), leases->end());
    if (claimant.request_kind == RequestKind::lasting) add_to(round.claims[node], amounts);
  }
  if (round.first_claimant.empty()) round.first_claimant = claimant.name;
  if (!firm) return;
  for (const auto& [node, amounts] : wanted) add_to(round.firm_claims[node], amounts);
  for (const RequestId lease : in_the_way) {
    if (!std::exchange(holdings_.at(lease).recalled, true)) {
      round.decisions.recalled.push_back(lease);
    }
  }
}

std::optional<std::vector<RequestId>> Scheduler::leases_in_the_way(NodeId node,
                                                                   Amounts wanted) const {
  const auto is_met = [](const auto& lack) { return lack.second <= 0; };
  for (auto& [resource, amount] : wanted) amount -= nodes_.resource_pool(node).free(resource);
  std::erase_if(wanted, is_met);
  std::vector<RequestId> leases;
  const auto on_node = leases_.find(node);
  if (on_node == leases_.end()) return wanted.empty() ? std::optional(leases) : std::nullopt;
  // Choose the task workers that must release their resources. Prefer workers that have already
  // been asked to release them, so that as few as possible are asked.
  for (const bool recalled : {true, false}) {
    for (const RequestId request_id : on_node->second) {
      const Holding& holding = holdings_.at(request_id);
      if (holding.recalled != recalled) continue;
      bool helps = false;
      for (auto& [resource, amount] : wanted) {
        const std::int64_t held = holding.lent && resource == "cpus"
                                      ? 0
                                      : amount_in(holding.assignment.allocation.amounts, resource);
        helps |= held > 0;
        amount -= held;
      }
      if (helps) leases.push_back(request_id);
      std::erase_if(wanted, is_met);
    }
  }
  return wanted.empty() ? std::optional(leases) : std::nullopt;
}

}  // namespace rlrun::placement
