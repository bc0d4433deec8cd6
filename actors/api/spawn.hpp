// The spawn request to the head, which actors and services share.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Throws if the options are invalid. `type` is what error messages call the actor.
void check_spawn(const std::string& type, const Options& options, std::optional<int> group_size);

/// Asks the head to spawn an actor or a group; `fill` adds what they are to run to the request.
/// Returns each rank's handle, and the name that they share.
std::pair<std::vector<ActorHandle>, std::string> hire(
    const std::string& type, const Options& options, std::optional<int> group_size,
    const std::function<void(wire::Spawn::Builder)>& fill);

}  // namespace rlrun::detail
