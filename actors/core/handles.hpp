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

/// Returns the `ActorSubmitter` that sends this process's calls to the actor. The event loop's lock
/// must be held. The pointer is shared, since `process.caller` may drop a dead actor's submitter
/// while a waiting thread has released the lock.
inline std::shared_ptr<caller::ActorSubmitter> submitter_for(Process& process,
                                                             const ActorHandle& actor) {
  return process.caller.submitter(id_of(actor), actor.name).shared_from_this();
}

/// Waits until the actor is alive, and returns its `ActorSubmitter`. Throws if the actor has ended,
/// or the deadline passes.
std::shared_ptr<caller::ActorSubmitter> await_alive(Process& process, link::Lock& lock,
                                                    const ActorHandle& actor, TimePoint deadline);

inline placement::Request request_of(const Resources& resources, const Where& where) {
  return {resources,
          {NodeId{where.node()}, where.labels()},
          placement::RequestId{where.bundle().reservation.id},
          where.bundle().index};
}

/// Each of the checks below throws an `Error` for an invalid value. If it takes `who`, the error's
/// message begins with that name.
void check_resources(const std::string& who, const Resources& resources);
void check_variables(const std::string& who, const Env& variables);
/// Returns `limit` in its wire form, where zero means no limit. Throws unless it is positive.
Duration checked_call_limit(const std::string& who, Duration limit);
void check_group_size(std::int64_t size);

}  // namespace rlrun::detail
