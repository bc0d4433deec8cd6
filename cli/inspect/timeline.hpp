// Exports every worker's most recent calls in the Trace Event format, which Perfetto opens.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

std::string timeline_of(Cluster& cluster);

}  // namespace rlrun::cli
