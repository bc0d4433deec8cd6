// Launches a cluster on a list of hosts, over ssh. The local host runs the head and the user's
// driver program, whether or not it is in the list.
#pragma once

#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::ssh {

int run_on_hosts(launchers::Launch launch);

/// Runs the head and a node here, and a node by each of the sessions, whose specs need only their
/// settings. An empty `address` stands for that of this host's route to them.
int run_with_hosts(const launchers::Launch& launch, const std::vector<SshSession>& others,
                   std::string address);

}  // namespace rlrun::ssh
