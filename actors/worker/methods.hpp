// Describes an actor's methods for `rlrun call`.
#pragma once

#include "actors/core/registry.hpp"

namespace rlrun::detail {

/// Writes the names, ids and type schemas of the actor class's methods. It does not use the object
/// store, so it is safe to call while holding the event loop's lock.
void describe_methods(wire::Methods::Builder to, std::type_index type);

}  // namespace rlrun::detail
