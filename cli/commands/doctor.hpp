// `rlrun doctor`, on a cluster that runs.
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

/// Runs the checks on every live node, and prints the findings. Returns false if any is a fault.
bool examine_cluster(const std::optional<std::string>& cluster);

}  // namespace rlrun::cli
