// The bytes of objects between a store and a driver on another host, which cannot map them. Both
// need the object pinned, and neither may be called with the lock held.
#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes);

/// False if the deadline has passed first.
bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline);

}  // namespace rlrun::detail
