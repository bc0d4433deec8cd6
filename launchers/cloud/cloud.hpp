// Launches a cluster of cloud VMs. The head and the user's command run on this host, so the VMs
// must be able to reach it.
#pragma once

#include "launchers/cloud/cloud_file.hpp"
#include "launchers/common/launch.hpp"

namespace rlrun::cloud {

int run_in_cloud(launchers::Launch launch);

/// Returns a description of what `run_in_cloud` would do, without contacting the cloud.
std::string describe_plan(const launchers::Launch& launch, bool has_remote_head);

/// Throws if VMs with this cluster's tag may already exist. A new cluster would take them over.
void refuse_if_vms_exist(const Cloud& cloud);

}  // namespace rlrun::cloud
