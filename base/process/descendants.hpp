// Listing and killing this process's children, whoever started them. This code depends only on the
// standard library.
#pragma once

#include <sys/types.h>

#include <set>

namespace rlrun {

std::set<pid_t> list_children();

/// Kills and reaps this process's children until only `spared` are left. If this process is a
/// subreaper, their descendants are killed too, since each orphan becomes its child.
void end_descendants(const std::set<pid_t>& spared);

}  // namespace rlrun
