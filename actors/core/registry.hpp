// The library's side of <rlrun/detail/registry.hpp>.
#pragma once

#include <rlrun/detail/registry.hpp>

#include <typeindex>

#include "runtime/caller/call.hpp"

namespace rlrun::detail {

struct Callable {
  caller::Method method;
  std::type_index type;  ///< The class, or `void` for a task.
  Invoker invoker;
  TypeSchema::Of type_schema = nullptr;
};

/// As RLRUN_ACTOR spells it. Throws if it is not listed.
const std::string& class_name(std::type_index type);

/// Both are null for a class that has no `save` and `restore`.
struct SnapshotPair {
  Invoker save = nullptr;
  Invoker restore = nullptr;
};
SnapshotPair snapshot_pair(std::type_index type);

/// In no order.
std::vector<const Callable*> methods_of(std::type_index type);

/// Null if this program has none.
const Callable* method_by_id(std::type_index type, std::uint64_t id);
const Callable* constructor_by_id(std::uint64_t id);
/// It follows from the name of its class and the schema of its arguments.
std::uint64_t id_of_constructor(const Callable& constructor);

}  // namespace rlrun::detail
