// Looks up a program's registered actor classes, methods, constructors and tasks, by C++ type or by
// the id that is sent between processes.
#pragma once

#include <rlrun/detail/registry.hpp>

#include <typeindex>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

/// A registered method, task or constructor.
struct Callable {
  caller::Method method;
  /// The actor class that the method or constructor belongs to. It is `void` for a task.
  std::type_index type;
  Invoker invoker;
  TypeSchema::Of type_schema = nullptr;
};

/// Returns the FNV-1a hash, which is the same in every program; std::hash need not be.
std::uint64_t stable_hash(std::string_view text);

/// Returns the class's name as RLRUN_ACTOR spells it. Throws if the class is not registered.
const std::string& class_name(std::type_index type);

/// Returns whether the class is listed in RLRUN_INTERFACE, so that its methods have no bodies here.
bool is_interface(std::type_index type);

/// Type-erased functions that call an actor class's `save` and `restore` methods. Both are null
/// unless the class has both methods.
struct SnapshotPair {
  Invoker save = nullptr;
  Invoker restore = nullptr;
};
SnapshotPair snapshot_pair(std::type_index type);

/// Returns the class's registered methods, in no particular order.
std::vector<const Callable*> methods_of(std::type_index type);

/// `method_by_id` and `constructor_by_id` return null if this program has nothing with that id.
const Callable* method_by_id(std::type_index type, std::uint64_t id);
const Callable* constructor_by_id(std::uint64_t id);
/// Returns the constructor's id, a hash of its class's name and its arguments' schema.
std::uint64_t id_of_constructor(const Callable& constructor);

}  // namespace rlrun::detail
