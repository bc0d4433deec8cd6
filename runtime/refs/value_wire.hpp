// Values on their way between processes.
#pragma once

#include <optional>

#include "runtime/refs/future.hpp"
#include "runtime/refs/holds.hpp"

namespace rlrun::refs {

/// Why a ready value cannot go into a message of `limit` bytes, if it cannot.
std::optional<Failure> exceeds_limits(const Value& value, std::size_t limit);

/// `value` must be ready.
void write(wire::Value::Builder to, const Value& value, IdSource& ids);

/// If the result `has_objects`, user code may see it only after `Holds::when_recorded`.
Value read(wire::Value::Reader from, Holds& holds);

bool has_objects(const Value& value);
/// After that wait: whether one of its objects was freed on the way, because its sender is gone.
bool has_missed(const Value& value);

}  // namespace rlrun::refs
