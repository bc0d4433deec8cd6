#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads the settings under `[trainer.model]`, which have prime-rl's names.
void read_fsdp(Settings& settings, FsdpConfig& fsdp);

}  // namespace rlrun::rl
