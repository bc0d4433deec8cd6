// Copies objects between an object store and a driver on another host, which cannot mmap them.
// During a transfer, the calling code must keep the object pinned in the store's memory. It must
// not hold the event loop's lock.
#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes);

/// Copies a stored object's bytes into the buffer `into`. Returns false if the deadline passes.
bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline);

}  // namespace rlrun::detail
