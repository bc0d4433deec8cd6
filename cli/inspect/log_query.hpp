#pragma once

#include "cli/inspect/cluster.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::cli {

/// Reads a part of a running cluster's log. It throws `Unreachable` if the head does not answer.
logs::Part read_log(const Cluster& cluster, const logs::Query& query);

}  // namespace rlrun::cli
