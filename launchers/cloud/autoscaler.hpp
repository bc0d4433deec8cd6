// Keeps a cloud's VMs as the scaling policy decides, and makes a node of each.
#pragma once

#include "launchers/cloud/cloud_file.hpp"
#include "launchers/common/launch.hpp"
#include "launchers/common/provisioner_process.hpp"

namespace rlrun::cloud {

/// Until the cluster ends, or cannot get its first `needed` nodes. Either way it deletes all VMs.
void autoscale_vms(const launchers::Fleet& fleet, const Cloud& cloud,
                   const launchers::Launch& launch, std::size_t needed);

/// With what the pool says in place of the flags.
placement::Overrides offer_of(const Pool& pool, const launchers::Launch& launch);

/// Whether a node with this address is to do without UCX.
bool is_untrusted(const Cloud& cloud, const std::string& address);

}  // namespace rlrun::cloud
