// The entry point of a node daemon's process.
#pragma once

#include "runtime/link/handshake.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/common/node_spec.hpp"

namespace rlrun::node {

/// Runs the node daemon until the cluster ends, its heartbeats to the head time out, or the
/// launcher closes or writes to the pipe `lifeline`. The process then exits with a status that
/// gives the reason. A byte on the pipe, rather than EOF, means that the node is leaving the
/// cluster on purpose.
[[noreturn]] void run_daemon(NodeSpec node, const link::Credentials& credentials,
                             link::Listeners listeners, int lifeline);

}  // namespace rlrun::node
