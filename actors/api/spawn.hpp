// Sends spawn requests to the head, for both actors and services.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Throws if an actor's spawn options are invalid. Error messages refer to the actor as `type`.
void check_spawn(const std::string& type, const Options& options, std::optional<int> group_size);

/// What constructs an actor: a constructor's id and, for a Python actor, its worker's command.
struct Construction {
  std::uint64_t constructor = 0;
  std::vector<std::string> python{};
};

/// Spawns one actor, or a group if `group_size` is set, once the refs in `arguments` have settled.
ActorHandle spawn_actors(const std::string& type, const Options& options,
                         std::optional<int> group_size, const Construction& construction,
                         Writer arguments);

/// Asks the head to spawn an actor or an actor group, and returns the actors' handles and their
/// shared name. The callback `fill` completes the request with what to run: an actor's constructor,
/// or an external command for a service.
std::pair<std::vector<ActorHandle>, std::string> request_spawn(
    const std::string& type, const Options& options, std::optional<int> group_size,
    const std::function<void(wire::Spawn::Builder)>& fill);

}  // namespace rlrun::detail
