// Launches a cluster on a list of hosts, over ssh. The local host runs the head and the user's
// driver program, whether or not it is in the list.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

int run_on_hosts(launchers::Launch launch);

}  // namespace rlrun::ssh
