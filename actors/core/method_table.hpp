// Describes methods and their types as data, for `rlrun call` and for Python.
#pragma once

#include "actors/core/registry.hpp"

namespace rlrun::detail {

/// Writes the methods' names, ids and type schemas. It does not use the object store, so it is safe
/// to call while holding the event loop's lock.
void describe_methods(wire::Methods::Builder to, std::vector<const Callable*> methods);

/// Returns the declaration with which a Python worker decodes a C++ caller's calls of `method`.
std::string declaration_of(const Callable& method);

/// Returns a method that has no C++ types, but the given encoding. It lives until the process ends.
const Callable& untyped_method(const std::string& name, caller::Method::Kind kind,
                               wire::Methods::Encoding encoding);

/// Returns a method that an actor has described, to call it with. It lives until the process ends.
const Callable& described_method(wire::Methods::Method::Reader method,
                                 const std::string& signature);

}  // namespace rlrun::detail
