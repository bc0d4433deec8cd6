// Launches a cluster of cloud VMs. The head and the user's command run on this host, so the VMs
// must be able to reach it.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::cloud {

int run_in_cloud(launchers::Launch launch);

/// Returns a description of what `run_in_cloud` would do, without contacting the cloud.
std::string describe_plan(const launchers::Launch& launch);

}  // namespace rlrun::cloud
