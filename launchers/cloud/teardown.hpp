// Deleting all VMs of a cluster, by their tag.
#pragma once

#include <set>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

/// Which VMs the cloud's list may still lack.
struct Doubts {
  std::set<std::string> unseen{};
  bool others = true;  ///< Some whose ids were never learnt.
};

/// It goes on until the doubts are settled, or the list has had its time to catch up. Then it
/// removes the reminder. If it throws, the reminder stays.
void sweep(const Cloud& cloud, Doubts doubts = {});

}  // namespace rlrun::cloud
