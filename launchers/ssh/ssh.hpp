// A cluster of a list of hosts. This host has the head and runs the program, whether or not it is
// in the list.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

int run_on_hosts(launchers::Launch launch);

}  // namespace rlrun::ssh
