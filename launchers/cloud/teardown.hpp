// Cluster teardown, which deletes all VMs that have the cluster's tag.
#pragma once

#include <set>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

/// The VMs that may exist although the cloud's list does not show them yet.
struct UnconfirmedVms {
  std::set<std::string> unseen{};
  /// Whether there may also be VMs whose ids are unknown.
  bool others = true;
};

/// Deletes the cluster's VMs and then its state file. The cloud's VM list may lag, so this keeps
/// listing and deleting for `timeouts.list_lag`. It stops early once every VM in `unconfirmed` has
/// appeared, unless `unconfirmed.others` is set. If it throws, or a VM never appears, the state
/// file is kept.
void teardown(const Cloud& cloud, UnconfirmedVms unconfirmed = {});

/// Returns whether the cluster is in a cloud that surely has no VM at `address` any more.
bool has_lost_a_vm(const std::string& cluster, const std::string& address);

}  // namespace rlrun::cloud
