// From what users hold to what the runtime takes.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/process.hpp"

namespace rlrun::detail {

inline ActorId id_of(const ActorHandle& actor) {
  if (actor.id == 0) throw Error("this Actor is empty: it was never assigned");
  return ActorId{actor.id};
}

/// Needs the lock.
inline caller::Route& route_to(Process& process, const ActorHandle& actor) {
  return process.caller.route(id_of(actor), actor.name);
}

inline placement::Request request_of(const Resources& resources, const Where& where) {
  return {resources, NodeId{where.node()}, where.labels()};
}

}  // namespace rlrun::detail
