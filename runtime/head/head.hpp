// The head's process.
#pragma once

#include "runtime/head/control.hpp"
#include "runtime/link/greeting.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::head {

/// Serves until `lifeline` is readable; then runs `on_ending`, ends the cluster, and exits.
[[noreturn]] void run_head(const ClusterSpec& cluster, link::Credentials credentials,
                           link::Listeners listeners, int lifeline, const Action& on_ending);

}  // namespace rlrun::head
