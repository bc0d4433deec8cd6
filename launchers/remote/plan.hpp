// What a remote head is to launch. The launching host writes it into the cluster's folder there.
#pragma once

#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::remote {

struct Plan {
  launchers::Launch launch;  ///< The settings of the cluster, and of the head's own node.
  /// The address at which the others reach the head. If empty, it is that of the route to them.
  std::string address{};
  std::vector<ssh::SshSession> others{};
};

/// Both ends are the same build, so the format has no version.
std::string text_of(const Plan& plan);
Plan read_plan(const std::filesystem::path& path);

}  // namespace rlrun::remote
