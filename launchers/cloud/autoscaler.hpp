// The autoscaler: creates and deletes VMs as `ScalingPolicy` decides, and starts a node on each.
#pragma once

#include "launchers/cloud/cloud_file.hpp"
#include "launchers/common/launch.hpp"
#include "launchers/common/provisioner_process.hpp"

namespace rlrun::cloud {

/// Runs the autoscaler until the cluster shuts down. Throws if it cannot start the initial `needed`
/// nodes. In both cases, it deletes all the VMs before it exits.
void autoscale_vms(const launchers::Fleet& fleet, const Cloud& cloud,
                   const launchers::Launch& launch, std::size_t needed);

/// Returns the resources and labels that each node of a VM pool advertises. The pool's own settings
/// take precedence over the command-line flags.
placement::Overrides offer_of(const Pool& pool, const launchers::Launch& launch);

/// Returns whether a node with this address is on an untrusted network, and so must not use UCX.
bool is_untrusted(const Cloud& cloud, const std::string& address);

}  // namespace rlrun::cloud
