// An actor's methods as `rlrun call` learns of them.
#pragma once

#include "actors/core/registry.hpp"

namespace rlrun::detail {

/// It uses no store, so the lock may be held.
void describe_methods(wire::Methods::Builder to, std::type_index type);

}  // namespace rlrun::detail
