#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads how many sequences an engine runs at once, and how many calls a rollout actor takes. By
/// default the calls are enough to keep all engines full. `per_call` is the sequences of one call.
void read_batching(Settings& settings, std::int64_t per_call, Config& config);

}  // namespace rlrun::rl
