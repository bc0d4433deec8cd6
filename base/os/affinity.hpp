#pragma once

#include <sys/types.h>

#include <set>

namespace rlrun {

/// The CPUs that a thread may run on; 0 is this one.
std::set<unsigned> cpus_of(pid_t thread);

/// Keeps this thread to `cpus`. False if the kernel refuses.
bool keep_to_cpus(const std::set<unsigned>& cpus);

}  // namespace rlrun
