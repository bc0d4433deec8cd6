// Reads stack traces of this host's processes. A node daemon runs this for `rlrun stack`.
#pragma once

#include <sys/types.h>

#include <string>

namespace rlrun::cli {

/// Returns the stack traces of the process `root` and its descendants. Each thread is paused only
/// while its frames are read, and no signal is sent to it.
std::string describe_stacks(pid_t root);

}  // namespace rlrun::cli
