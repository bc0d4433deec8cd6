// Converts descriptions of methods between their wire form and Python's.
#pragma once

#include <rlrun/actor.hpp>

#include "actors/core/method_table.hpp"
#include "python/native/bindings.hpp"

namespace rlrun::python {

/// A method that this process can call.
struct Method {
  const detail::Callable* callable;
};

/// Returns the type schemas and the methods, as `_Declared` in rlrun/_native.pyi has them.
nb::tuple declared(wire::Methods::Reader methods);
nb::tuple declared(const std::string& declaration);
/// Waits until the actor is alive, and returns what it says of its methods.
nb::tuple declared_by(const detail::ActorHandle& actor);

}  // namespace rlrun::python
