// Copies objects between an object store and a driver on another host, which cannot mmap them. The
// object must be pinned during an upload or a download, and the event loop's lock must not be held.
#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes);

/// Copies the object's bytes to `into`. Returns false if the deadline passes first.
bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline);

}  // namespace rlrun::detail
