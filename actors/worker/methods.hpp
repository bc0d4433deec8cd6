// Describes an actor's methods for `rlrun call`.
#pragma once

#include "actors/core/registry.hpp"

namespace rlrun::detail {

/// Writes the names, ids and type schemas of the class's methods. It does not use the object store,
/// so the loop's lock may be held.
void describe_methods(wire::Methods::Builder to, std::type_index type);

}  // namespace rlrun::detail
