// Why a request does not fit, in words that follow its name.
#pragma once

#include "placement/cluster_resources.hpp"

namespace rlrun::placement {

/// Such as "needs 4 gpus; node2 has 3 free". Nothing if it does fit.
std::optional<std::string> why_not(const Inventory& nodes, const Amounts& wanted,
                                   const Filter& filter, Inventory::View view);

/// For bundles that are known not to fit.
std::string why_not(const Inventory& nodes, const std::vector<Amounts>& bundles, Placement strategy,
                    const Filter& filter, Inventory::View view);

std::string why_not_in_bundle(const Shortage& shortage, Inventory::View view);

}  // namespace rlrun::placement
