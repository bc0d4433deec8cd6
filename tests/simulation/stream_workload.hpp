#pragma once

#include "simulation/user.hpp"

namespace rlrun::simulation {

/// Calls `count` on an actor, and reads its stream at a pace that chance picks. It may drop the
/// stream on the way.
void read_stream(User& user, ActorId actor);

}  // namespace rlrun::simulation
