// Copies objects between a store and a driver on another host, which cannot mmap them. Both
// functions need the object pinned, and neither may be called with the loop's lock held.
#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes);

/// Copies the object's bytes to `into`. Returns false if the deadline passes first.
bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline);

}  // namespace rlrun::detail
