// Commands that change a running cluster.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// `rlrun stop`: returns when every driver has ended.
void stop_drivers(const Wanted& wanted);

/// `rlrun scale`: resizes an actor group, and returns once it has `size` members.
void scale_group(const Wanted& wanted, const std::string& group, std::uint32_t size);

/// `rlrun restart`: returns when each selected actor is alive again.
void restart_actors(const Wanted& wanted, const std::string& pattern);

}  // namespace rlrun::cli
