// `rlrun doctor`, on a cluster that runs.
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

/// Prints what each node finds. False if any has found a fault.
bool examine_cluster(const std::optional<std::string>& cluster);

}  // namespace rlrun::cli
