// Converts values to and from their wire form, in which they travel between processes.
#pragma once

#include <optional>

#include "runtime/refs/future.hpp"
#include "runtime/refs/holds.hpp"

namespace rlrun::refs {

/// Returns a failure if `value` is too large for a message of `limit` bytes, or its refs nest too
/// deep. Every ref in it must have settled.
std::optional<Failure> exceeds_limits(const Value& value, std::size_t limit);

/// Writes `value`, in which every ref must have settled. Refs without an id get one from `ids`.
void write(wire::Value::Builder to, const Value& value, IdSource& ids);

/// Reads a value, and takes references to its stored objects. If it has any, user code may see the
/// value only after the head has recorded those references (`Holds::when_recorded`).
Value read(wire::Value::Reader from, Holds& holds);

bool has_objects(const Value& value);
/// Returns whether one of the value's objects was freed in transit, because its sender has died.
/// Meaningful only after `Holds::when_recorded`.
bool has_missed(const Value& value);

}  // namespace rlrun::refs
