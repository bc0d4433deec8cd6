// Deleting all VMs of a cluster, by their tag.
#pragma once

#include <set>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

/// The VMs that may exist although the cloud's list does not show them yet.
struct UnconfirmedVms {
  std::set<std::string> unseen{};
  bool others = true;  ///< Whether there may also be VMs whose ids are unknown.
};

/// Lists and deletes the cluster's VMs repeatedly, since the cloud's list may lag. It stops once
/// every VM in `unconfirmed` has been listed, or after `timeouts.list_lag`. Then it removes the
/// cluster's state file. If it throws, the file stays.
void teardown(const Cloud& cloud, UnconfirmedVms unconfirmed = {});

}  // namespace rlrun::cloud
