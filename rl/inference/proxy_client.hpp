// The client through which a rollout actor samples from the external inference servers.
#pragma once

#include "rl/rollout/sampler.hpp"

namespace rlrun::rl {

/// Returns a sampler that sends each call to whichever of the run's inference servers, or of its
/// transformers engines, is free.
AsyncSampler outside_sampler(Backend backend, const std::string& name_prefix);

}  // namespace rlrun::rl
