// Sends spawn requests to the head, for both actors and services.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Throws if the options are invalid. `type` is what error messages call the actor.
void check_spawn(const std::string& type, const Options& options, std::optional<int> group_size);

/// Asks the head to spawn an actor or a group. `fill` adds the actor's constructor, or a service's
/// external command, to the request. Returns each rank's handle, and the name that the ranks share.
std::pair<std::vector<ActorHandle>, std::string> hire(
    const std::string& type, const Options& options, std::optional<int> group_size,
    const std::function<void(wire::Spawn::Builder)>& fill);

}  // namespace rlrun::detail
