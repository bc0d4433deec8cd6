// One-node clusters, which listen on no outside address (A1), unless one stays and has an
// interface.
#pragma once

#include <sys/types.h>

#include "launchers/common/launch.hpp"

namespace rlrun::launchers {

/// Lasts as long as the launch's program, and returns its status.
int run_local(const Launch& launch);

/// For a driver that was started by itself. Prints the cluster's name, and lasts until that
/// process ends or standard input is readable.
int host_for(pid_t driver);

}  // namespace rlrun::launchers
