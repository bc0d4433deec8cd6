// A cluster snapshot as JSON, from which the tables, the dashboard and the metrics are all made.
// docs/interactive.md lists its keys.
#pragma once

#include "cli/inspect/cluster_snapshot.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

json::object document_of(const ClusterSnapshot& snapshot);

}  // namespace rlrun::cli
