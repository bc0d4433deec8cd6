// `rlrun call`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// `words` are ACTOR, METHOD and the arguments. Without a method, it lists them.
void call_actors(const Wanted& wanted, const std::vector<std::string>& words, Duration limit);

/// Of an actor that is alive.
wire::Kept<wire::Methods> methods_of(const Cluster& cluster, wire::ActorState::Reader actor);

}  // namespace rlrun::cli
