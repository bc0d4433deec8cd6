// Validates users' handles and options, and converts them to the runtime's types.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

inline constexpr std::size_t kMaxGroupSize = 65536;

inline ActorId id_of(const ActorHandle& actor) {
  if (actor.id == 0) throw Error("this Actor is empty: it was never assigned");
  return ActorId{actor.id};
}

/// Returns the object that sends this process's calls to `actor`. The caller must hold the event
/// loop's lock. The result is a shared pointer so that it stays valid if the actor dies while the
/// caller is waiting with the lock released.
inline std::shared_ptr<caller::ActorSubmitter> submitter_for(Process& process,
                                                             const ActorHandle& actor) {
  return process.caller.submitter(id_of(actor), actor.name).shared_from_this();
}

/// Waits until the actor is alive, and returns the object that sends calls to it. Throws if the
/// actor has ended, or if the deadline passes.
std::shared_ptr<caller::ActorSubmitter> await_alive(Process& process, link::Lock& lock,
                                                    const ActorHandle& actor, TimePoint deadline);

inline placement::Request request_of(const Resources& resources, const Where& where) {
  return {resources,
          {NodeId{where.node()}, where.labels()},
          placement::RequestId{where.bundle().reservation.id},
          where.bundle().index};
}

/// Each of the following checks throws an `Error` if the user's value is invalid. `who`, where
/// present, is the name with which the error message begins.
void check_resources(const std::string& who, const Resources& resources);
void check_variables(const std::string& who, const Env& variables);
/// Returns `limit` in its wire form, where zero means no limit. Throws unless it is positive.
Duration checked_call_limit(const std::string& who, Duration limit);
void check_group_size(std::int64_t size);

}  // namespace rlrun::detail
