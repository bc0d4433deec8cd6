// Fitting a group's bundles onto nodes, all or none.
#pragma once

#include "placement/resource_pool.hpp"

namespace rlrun::placement {

struct Candidate {
  NodeId node{};
  std::string network_switch;
  ResourcePool resource_pool;
};

/// An assignment for each bundle. Earlier candidates are preferred, so pass the roomiest first. The
/// search is exhaustive for a small group, and gives up on a large one after a bounded number of
/// dead ends. Equal bundles that share a node are neighbours under `pack`, and get its GPUs in
/// order.
std::optional<std::vector<Assignment>> pack_bundles(const std::vector<Amounts>& bundles,
                                                    Placement strategy,
                                                    const std::vector<Candidate>& candidates);

}  // namespace rlrun::placement
