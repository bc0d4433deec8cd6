// rlrun on a host that it was brought to by ssh.
#pragma once

namespace rlrun::ssh {

/// Reads its node spec, and serves as a node until the cluster ends, or its input ends or falls
/// silent.
int run_remote_agent();

}  // namespace rlrun::ssh
