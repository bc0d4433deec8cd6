// From what users hold to what the runtime takes.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

inline constexpr std::size_t kMaxGroupSize = 65536;

inline ActorId id_of(const ActorHandle& actor) {
  if (actor.id == 0) throw Error("this Actor is empty: it was never assigned");
  return ActorId{actor.id};
}

/// Needs the lock.
/// Shared, since the caller drops an ended submitter while a thread that waits has let go of the
/// lock.
inline std::shared_ptr<caller::ActorSubmitter> submitter_for(Process& process,
                                                             const ActorHandle& actor) {
  return process.caller.submitter(id_of(actor), actor.name).shared_from_this();
}

/// Its submitter, once the actor is alive. Throws if it has ended, or the deadline passes.
std::shared_ptr<caller::ActorSubmitter> await_alive(Process& process, link::Lock& lock,
                                                    const ActorHandle& actor, TimePoint deadline);

inline placement::Request request_of(const Resources& resources, const Where& where) {
  return {resources,
          {NodeId{where.node()}, where.labels()},
          placement::RequestId{where.bundle().reservation.id},
          where.bundle().index};
}

/// These throw an `Error` that begins with `who`.
void check_resources(const std::string& who, const Resources& resources);
void check_variables(const std::string& who, const Env& variables);
/// Returns it as the wire has it, where zero is none.
Duration checked_call_limit(const std::string& who, Duration limit);
void check_group_size(std::int64_t size);

}  // namespace rlrun::detail
