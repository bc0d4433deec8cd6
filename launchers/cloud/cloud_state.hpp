// The state file RLRUN_HOME/clouds/NAME.json, which records that a cluster may have VMs and how to
// list them. It is written before the first VM is created, and removed after the last is deleted.
#pragma once

#include "base/ids.hpp"
#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

struct CloudState {
  Source source;
  ClusterId cluster{};
};

void write_cloud_state(const Cloud& cloud, ClusterId cluster);
std::optional<CloudState> read_cloud_state(const std::string& name);
/// Removes the state file and the cluster's host keys.
void remove_cloud_state(const std::string& name);
/// Returns the sorted names of the clusters that have a state file.
std::vector<std::string> clusters_with_state();

/// Returns the path of the cluster's own ssh known_hosts file. Using it keeps the VMs' host keys
/// out of ~/.ssh/known_hosts.
std::filesystem::path host_keys_file(const std::string& name);

}  // namespace rlrun::cloud
