// `rlrun doctor`, which checks the nodes of a running cluster for problems.
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

/// Runs the checks on every live node, and prints the findings. Returns false if any is a fault.
bool examine_cluster(const std::optional<std::string>& cluster);

}  // namespace rlrun::cli
