// How a VM is reached, and what its node offers.
#pragma once

#include "launchers/cloud/provider.hpp"
#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::cloud {

/// Returns the ssh session that makes a node of `vm`, but without ssh's options. `spec` has the
/// settings of the whole launch.
ssh::SshSession session_for(const Cloud& cloud, const Vm& vm, ssh::RemoteNodeSpec spec);

/// Returns ssh's options for a VM. Clouds reuse addresses, so its host key is stored as `alias`.
std::vector<std::string> ssh_options_for(const Cloud& cloud, const std::string& alias);

}  // namespace rlrun::cloud
