// Commands that change a running cluster.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// Implements `rlrun stop`, which asks the drivers to stop and waits until all have ended.
void stop_drivers(const Wanted& wanted);

/// Implements `rlrun scale`, which resizes an actor group and waits until it has `size` actors.
void scale_group(const Wanted& wanted, const std::string& group, std::uint32_t size);

/// Implements `rlrun restart`, which restarts the selected actors and waits until they are alive.
void restart_actors(const Wanted& wanted, const std::string& pattern);

}  // namespace rlrun::cli
