// The remote agent: the rlrun process that ssh starts on another host.
#pragma once

namespace rlrun::ssh {

/// Reads the node spec from standard input, and runs a node until the cluster ends, that input
/// closes or the launcher's heartbeats on it stop.
int run_remote_agent();

}  // namespace rlrun::ssh
