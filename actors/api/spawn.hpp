// Asking the head for actors, be they objects of a class or services.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Throws for options that cannot work. `type` is what errors call the actor.
void check_spawn(const std::string& type, const Options& options, std::optional<int> group_size);

/// `fill` says what they are to run. Returns each rank's handle, and the name that they share.
std::pair<std::vector<ActorHandle>, std::string> hire(
    const std::string& type, const Options& options, std::optional<int> group_size,
    const std::function<void(wire::Spawn::Builder)>& fill);

}  // namespace rlrun::detail
