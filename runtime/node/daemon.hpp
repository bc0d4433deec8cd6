// The entry point of a node daemon's process.
#pragma once

#include "runtime/link/handshake.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/common/node_spec.hpp"

namespace rlrun::node {

/// Runs the daemon until the cluster ends, the node's heartbeat lease expires, or the launcher
/// closes or writes to the pipe `lifeline`. The process then exits with an `Ending` as its status.
/// A byte on `lifeline`, rather than EOF, means that the node is leaving the cluster on purpose.
[[noreturn]] void run_daemon(NodeSpec node, const link::Credentials& credentials,
                             link::Listeners listeners, int lifeline);

}  // namespace rlrun::node
