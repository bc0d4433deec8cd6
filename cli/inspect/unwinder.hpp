// Where the threads of this host's processes are. A daemon runs this for `rlrun stack`.
#pragma once

#include <sys/types.h>

#include <string>

namespace rlrun::cli {

/// Of that process and its descendants. Each thread is held only while its frames are read, and
/// gets no signal.
std::string describe_stacks(pid_t root);

}  // namespace rlrun::cli
