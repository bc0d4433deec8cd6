// Why a request does not fit, in words that follow its name.
#pragma once

#include "placement/cluster_resources.hpp"

namespace rlrun::placement {

/// Such as "needs 4 gpus; node2 has 3 free". Nothing if it does fit.
std::optional<std::string> why_not(const ClusterResources& nodes, const Amounts& wanted,
                                   const Filter& filter, ClusterResources::View view);

/// For bundles that are known not to fit.
std::string why_not(const ClusterResources& nodes, const std::vector<Amounts>& bundles,
                    Placement strategy, const Filter& filter, ClusterResources::View view);

std::string why_not_in_bundle(const Shortage& shortage, ClusterResources::View view);

}  // namespace rlrun::placement
