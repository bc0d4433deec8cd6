// `rlrun status`, which prints the state of a cluster's nodes, drivers and actors.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

void print_status(const Wanted& wanted, bool as_json);

}  // namespace rlrun::cli
