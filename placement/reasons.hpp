// Explains why a resource request does not fit on the cluster. Each explanation is a phrase that
// the caller appends to the request's name to form a message.
#pragma once

#include "placement/cluster_resources.hpp"

namespace rlrun::placement {

/// Returns a reason such as "needs 4 gpus; node2 has 3 free", or nothing if the request fits.
std::optional<std::string> why_not(const ClusterResources& nodes, const Amounts& wanted,
                                   const Filter& filter, ClusterResources::View view);

/// Returns why a placement group cannot be placed. Call it only if its bundles do not fit.
std::string why_not(const ClusterResources& nodes, const std::vector<Amounts>& bundles,
                    Placement strategy, const Filter& filter, ClusterResources::View view);

std::string why_not_in_bundle(const Shortage& shortage, ClusterResources::View view);

}  // namespace rlrun::placement
