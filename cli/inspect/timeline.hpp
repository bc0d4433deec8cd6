// The last calls of every worker, in the Trace Event format that Perfetto opens.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

std::string timeline_of(Cluster& cluster);

}  // namespace rlrun::cli
