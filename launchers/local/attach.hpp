// `rlrun attach`: runs another program on a running cluster, from any host.
#pragma once

#include "launchers/common/launch.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// Runs the program and forwards signals to it. Its drivers get `cluster` as RLRUN_CLUSTER, to find
/// `head`. Returns its exit status as a shell would, once everything that its drivers created and
/// did not detach is gone.
int run_attached(const Launch& launch, const discovery::Contact& head, const std::string& cluster);

}  // namespace rlrun::launchers
