// Copies objects between an object store and a driver on another host, which cannot mmap them.
// During a transfer the caller must hold a `Pin`, which keeps the object in the store's memory, and
// must not hold the event loop's lock.
#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes);

/// Copies the object's bytes to `into`. Returns false if the deadline passes first.
bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline);

}  // namespace rlrun::detail
