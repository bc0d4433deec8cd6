// The settings under [[orchestrator.env]].
#pragma once

#include <rlrun/rl/config.hpp>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// `id` is the environment's. An argument that only another one takes is refused.
void read_task(Settings& settings, const std::string& id, TaskConfig& task);

}  // namespace rlrun::rl
