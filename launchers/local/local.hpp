// Launches single-node clusters. They listen on no external address (guarantee A1). The exception
// is a cluster without a program (`rlrun up`) that is given --interface.
#pragma once

#include <sys/types.h>

#include "launchers/common/launch.hpp"

namespace rlrun::launchers {

/// Runs a cluster for as long as the launch's program runs, and returns the program's exit status.
int run_local(const Launch& launch);

/// Runs a cluster for a driver that was started without a launcher. Prints the cluster's name, and
/// returns when the driver ends or standard input becomes readable.
int host_for(pid_t driver);

}  // namespace rlrun::launchers
