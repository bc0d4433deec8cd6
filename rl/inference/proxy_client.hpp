// The client through which a rollout actor samples from the external inference servers.
#pragma once

#include "rl/rollout/sampler.hpp"

namespace rlrun::rl {

/// Returns a client of the run's inference servers, or of its transformers engines.
EngineClient outside_engines(Backend backend, const std::string& name_prefix);

}  // namespace rlrun::rl
