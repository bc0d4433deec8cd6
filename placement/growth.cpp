// Which nodes the pools would have to add, for what waits to start.
#include <algorithm>

#include "placement/scheduler.hpp"

namespace rlrun::placement {
namespace {

using Wishes = std::map<std::string, std::size_t>;

/// The cluster as it would be.
struct Trial {
  Inventory nodes;
  std::vector<Offer> vacant;
  Wishes added{};

  /// Adds the first vacant node that could hold one of the `bundles`. False if there is none.
  bool grow(const Inventory& vacancies, const std::vector<Amounts>& bundles, const Filter& filter) {
    const auto found = std::ranges::find_if(vacant, [&](const Offer& offer) {
      return std::ranges::any_of(bundles, [&](const Amounts& wanted) {
        return vacancies.could_hold(wanted, {NodeId{offer.node.id}, filter.labels},
                                    Inventory::View::empty);
      });
    });
    if (filter.node != NodeId{} || found == vacant.end()) return false;
    nodes.add(*found);
    ++added[found->pool];
    vacant.erase(found);
    return true;
  }
};

}  // namespace

Wishes Scheduler::wanted_nodes() const {
  if (lines_.empty()) return {};
  Trial trial{nodes_, pools_.offers()};
  const auto seat_one = [&](const Shape& shape) {
    std::optional<Seat> seat;
    while (!(seat = trial.nodes.find_seat(shape.amounts, shape.filter, {}))) {
      if (!trial.grow(pools_.vacancies(), {shape.amounts}, shape.filter)) return false;
    }
    trial.nodes.take(*seat);
    return true;
  };
  const auto seat_group = [&](const Group& group) {
    // Nodes that would hold only a part of it would stand idle.
    Trial with_it = trial;
    std::optional<std::vector<Seat>> seats;
    while (!(seats = fit_missing(group, with_it.nodes, Inventory::View::now, {}))) {
      if (!with_it.grow(pools_.vacancies(), group.missing(), group.filter)) return;
    }
    for (const Seat& seat : *seats) with_it.nodes.take(seat);
    trial = std::move(with_it);
  };

  for (const auto& [shape, line] : lines_) {
    if (shape.is_the_group) seat_group(groups_.at(shape.group));
    if (shape.group != Ticket{}) continue;
    for (std::size_t left = line.tickets.size(); left > 0 && seat_one(shape);) --left;
  }
  return trial.added;
}

bool Scheduler::is_idle(NodeId node) const {
  const auto groups = groups_on_.find(node);
  return tenants(node).empty() && (groups == groups_on_.end() || groups->second.empty());
}

}  // namespace rlrun::placement
