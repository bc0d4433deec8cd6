// The entry point of a node daemon's process.
#pragma once

#include "runtime/link/handshake.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/common/node_spec.hpp"

namespace rlrun::node {

/// Serves until the cluster ends, `lifeline` is readable or the lease is lost, and then exits with
/// an `Ending` as its status. A byte on `lifeline`, rather than EOF, marks a planned departure.
[[noreturn]] void run_daemon(NodeSpec node, const link::Credentials& credentials,
                             link::Listeners listeners, int lifeline);

}  // namespace rlrun::node
