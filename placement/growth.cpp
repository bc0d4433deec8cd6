// Computes the nodes that the autoscaler must add to each node pool to satisfy the pending resource
// requests.
#include <algorithm>

#include "placement/scheduler.hpp"

namespace rlrun::placement {
namespace {

using Wishes = std::map<std::string, std::size_t>;

/// A copy of the cluster, in which adding nodes is simulated.
struct Trial {
  ClusterResources nodes;
  std::vector<NodeResources> vacant;
  Wishes added{};

  /// Adds one node to the simulated cluster: the first launchable node that is large enough for one
  /// of the resource bundles. Returns false if there is no such node.
  bool grow(const ClusterResources& vacancies, const std::vector<Amounts>& bundles,
            const Filter& filter) {
    const auto found = std::ranges::find_if(vacant, [&](const NodeResources& offer) {
      return std::ranges::any_of(bundles, [&](const Amounts& wanted) {
        return vacancies.could_hold(wanted, {NodeId{offer.node.id}, filter.labels},
                                    ClusterResources::View::empty);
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
  const auto place_one = [&](const Shape& shape) {
    std::optional<Assignment> assignment;
    while (!(assignment = trial.nodes.find_assignment(shape.amounts, shape.filter, {}))) {
      if (!trial.grow(pools_.vacancies(), {shape.amounts}, shape.filter)) return false;
    }
    trial.nodes.take(*assignment);
    return true;
  };
  const auto place_group = [&](const Group& group) {
    // Simulate on a copy, and discard it if the placement group still does not fit. Otherwise the
    // autoscaler would add nodes that stand idle.
    Trial with_it = trial;
    std::optional<std::vector<Assignment>> assignments;
    while (!(assignments = fit_missing(group, with_it.nodes, ClusterResources::View::now, {}))) {
      if (!with_it.grow(pools_.vacancies(), group.missing(), group.filter)) return;
    }
    for (const Assignment& assignment : *assignments) with_it.nodes.take(assignment);
    trial = std::move(with_it);
  };

  for (const auto& [shape, line] : lines_) {
    if (shape.is_the_group) place_group(groups_.at(shape.group));
    if (shape.group != RequestId{}) continue;
    for (std::size_t left = line.request_ids.size(); left > 0 && place_one(shape);) --left;
  }
  return trial.added;
}

bool Scheduler::is_idle(NodeId node) const {
  const auto groups = groups_on_.find(node);
  return tenants(node).empty() && (groups == groups_on_.end() || groups->second.empty());
}

}  // namespace rlrun::placement
