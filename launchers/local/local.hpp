// Launches single-node clusters. They listen on no external address (guarantee A1), unless they are
// started with --interface and without a driver command, as by `rlrun up`.
#pragma once

#include <sys/types.h>

#include "launchers/common/launch.hpp"

namespace rlrun::launchers {

/// Runs a cluster until the user's command, `launch.program`, exits. Returns its exit status.
int run_local(const Launch& launch);

/// Runs a cluster for a driver that was started without a launcher. Prints the cluster's name, and
/// returns when the driver ends or standard input becomes readable.
int host_for(pid_t driver);

}  // namespace rlrun::launchers
