// Bin packing of a placement group's bundles onto nodes, all or none.
#pragma once

#include "placement/resource_pool.hpp"

namespace rlrun::placement {

/// A node on which bundles may be placed, with its available resources.
struct Candidate {
  NodeId node{};
  std::string network_switch;
  ResourcePool resource_pool;
};

/// Returns an assignment for each bundle, or nothing if no fit is found. Earlier candidates are
/// preferred, so pass the roomiest first. The search is exhaustive for a small group, and gives up
/// on a large one after a bounded amount of backtracking. Under `pack`, equal bundles that share a
/// node have consecutive ranks, and get its GPUs in order.
std::optional<std::vector<Assignment>> pack_bundles(const std::vector<Amounts>& bundles,
                                                    Placement strategy,
                                                    const std::vector<Candidate>& candidates);

}  // namespace rlrun::placement
