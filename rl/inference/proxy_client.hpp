// A rollout actor's side of the external inference servers.
#pragma once

#include "rl/rollout/generator.hpp"

namespace rlrun::rl {

/// Returns a generator that sends each call to whichever of the run's inference servers is free.
Generator outside_generator(const std::string& name_prefix);

}  // namespace rlrun::rl
