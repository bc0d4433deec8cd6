// RLRUN_HOME/clouds/NAME.json: that a cluster may have VMs, and how to ask its cloud for them. It
// is written before the first is created, and removed after the last is deleted.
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
/// The host keys go with it.
void remove_cloud_state(const std::string& name);
std::vector<std::string> reminded_clusters();

/// For ssh, since the VMs' keys are of no use in the user's own file.
std::filesystem::path host_keys_file(const std::string& name);

}  // namespace rlrun::cloud
