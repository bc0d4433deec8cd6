// `rlrun attach`: runs another program on a running cluster, from any host.
#pragma once

#include "launchers/common/launch.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// Runs the user's program on the cluster at `head`, and forwards signals to the program. Sets
/// RLRUN_CLUSTER to `cluster`, so that the program's drivers can find the head. After the program
/// exits, waits until the cluster has cleaned up everything those drivers created, except what is
/// detached. Returns the program's exit status as a shell would report it.
int run_attached(const Launch& launch, const discovery::Contact& head, const std::string& cluster);

}  // namespace rlrun::launchers
