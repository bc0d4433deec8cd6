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

/// Assigns each bundle of a placement group to a node, or returns nothing if no fit is found.
/// Earlier candidate nodes are preferred, so pass those with the most free resources first. The
/// search is exhaustive for a few bundles; for many, it gives up after bounded backtracking. With
/// the `pack` strategy, identical bundles on one node get consecutive ranks, and are given that
/// node's GPUs in rank order.
std::optional<std::vector<Assignment>> pack_bundles(const std::vector<Amounts>& bundles,
                                                    Placement strategy,
                                                    const std::vector<Candidate>& candidates);

}  // namespace rlrun::placement
