// This process's children, whoever started them. It needs no library but the standard one.
#pragma once

#include <sys/types.h>

#include <set>

namespace rlrun {

std::set<pid_t> list_children();

/// Kills and reaps this process's children until it has none but the `spared`. In a subreaper that
/// ends their whole trees, since each death hands the orphans up.
void end_descendants(const std::set<pid_t>& spared);

}  // namespace rlrun
