#pragma once

#include "cli/commands/commands.hpp"

namespace rlrun::cli {

/// Adds `rlrun samples`, which prints the episodes in a run's batch log.
void add_samples_command(Commands& commands);

}  // namespace rlrun::cli
