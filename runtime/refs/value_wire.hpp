// Converts values to and from their wire form, in which they travel between processes.
#pragma once

#include <optional>

#include "runtime/refs/future.hpp"
#include "runtime/refs/holds.hpp"

namespace rlrun::refs {

/// Returns a failure if `value` is too large for a message of `limit` bytes, or if its refs are
/// nested too deeply. Every ref in the value must be ready or have failed.
std::optional<Failure> exceeds_limits(const Value& value, std::size_t limit);

/// Serializes `value`, in which every ref must be ready or have failed. A ref that has no object id
/// yet gets one from the generator `ids`.
void write(wire::Value::Builder to, const Value& value, IdSource& ids);

/// Deserializes a value, and takes references to the stored objects that it refers to. Do not pass
/// such a value to user code until those references are recorded: see `Holds::when_recorded`.
Value read(wire::Value::Reader from, Holds& holds);

/// Returns the holds on the stored objects in `value`, at any depth. Its refs must have settled.
HoldList holds_in(const Value& value);

bool has_objects(const Value& value);
/// Returns whether `value` refers to an object that was freed before this process could take a
/// reference, because the sending process died. Call it only after `Holds::when_recorded`.
bool has_missed(const Value& value);

}  // namespace rlrun::refs
