// Builds a JSON snapshot of the cluster, which is the source for the CLI's tables, the dashboard
// and the metrics. docs/interactive.md lists the snapshot's fields.
#pragma once

#include "cli/inspect/cluster_snapshot.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

json::object document_of(const ClusterSnapshot& snapshot);

}  // namespace rlrun::cli
