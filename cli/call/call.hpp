// `rlrun call`, which calls a method of running actors from the command line.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// Calls a method on each selected actor, and prints the results as JSON. `words` are ACTOR, METHOD
/// and the arguments. Without METHOD, it lists the actor's methods.
void call_actors(const Wanted& wanted, const std::vector<std::string>& words, Duration limit);

/// Asks an actor, which must be alive, for the descriptions of its methods.
wire::Kept<wire::Methods> methods_of(const Cluster& cluster, wire::ActorState::Reader actor);

}  // namespace rlrun::cli
