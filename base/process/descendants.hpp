// Listing and killing this process's children, whoever started them. This code depends only on the
// standard library.
#pragma once

#include <sys/types.h>

#include <set>

namespace rlrun {

std::set<pid_t> list_children();

/// Kills and reaps this process's children until only `spared` are left. In a subreaper that kills
/// all their descendants too, since each death reparents the orphans to this process.
void end_descendants(const std::set<pid_t>& spared);

}  // namespace rlrun
