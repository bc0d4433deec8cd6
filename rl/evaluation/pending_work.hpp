// Waits for one prompt's calls, in training and in evaluation alike.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/sampling.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

void cancel(const Work& work);

/// Returns a prompt's scored episodes, with the rewards' figures added to their own. Throws
/// `Timeout` if an actor has not started, or has no node, for longer than its calls may take.
Experience experience_of(const Work& work, const Roles& roles);

}  // namespace rlrun::rl
