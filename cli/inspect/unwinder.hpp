// Reads stack traces of this host's processes. A node daemon runs this for `rlrun stack`.
#pragma once

#include <sys/types.h>

#include <string>

namespace rlrun::cli {

/// Returns the stack traces of `root` and its descendants. Each thread is stopped only while its
/// frames are read, and gets no signal.
std::string describe_stacks(pid_t root);

}  // namespace rlrun::cli
