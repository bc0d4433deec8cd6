// A node other than the head's.
#pragma once

#include <functional>

#include "launchers/local/launch.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// Waits for the head and serves as a node until the cluster ends. `find_head` throws `Unreachable`
/// while it is too early. `in_slurm` means that SIGTERM goes to every node, and is the driver's to
/// act on.
int follow(const Launch& launch, const std::function<discovery::Contact()>& find_head,
           bool in_slurm);

}  // namespace rlrun::launchers
