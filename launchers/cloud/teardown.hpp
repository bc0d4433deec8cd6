// Deleting all VMs of a cluster, by their tag.
#pragma once

#include <set>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

/// Which VMs the cloud's list may still lack.
struct UnconfirmedVms {
  std::set<std::string> unseen{};
  bool others = true;  ///< Some whose ids were never learnt.
};

/// It goes on until every unconfirmed VM is accounted for, or the list has had its time to catch
/// up. Then it removes the cloud state. If it throws, the cloud state stays.
void teardown(const Cloud& cloud, UnconfirmedVms unconfirmed = {});

}  // namespace rlrun::cloud
