// `rlrun attach`: runs another program on a running cluster, from any host.
#pragma once

#include "launchers/common/launch.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// Runs the program on the cluster at `head`, and forwards signals to it. The program gets
/// `cluster` as RLRUN_CLUSTER, with which its drivers find the head. Returns the program's exit
/// status as a shell would, once everything that its drivers created, except what they detached, is
/// gone.
int run_attached(const Launch& launch, const discovery::Contact& head, const std::string& cluster);

}  // namespace rlrun::launchers
