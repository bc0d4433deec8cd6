#pragma once

#include <sys/types.h>

#include <set>

namespace rlrun {

/// Returns the CPU affinity of a thread; 0 means the calling thread.
std::set<unsigned> cpus_of(pid_t thread);

/// Sets the calling thread's CPU affinity. Returns false if the kernel refuses.
bool keep_to_cpus(const std::set<unsigned>& cpus);

}  // namespace rlrun
