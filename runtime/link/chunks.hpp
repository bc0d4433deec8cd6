// Sends an object's bytes over a link, in chunks.
#pragma once

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// The size of a chunk. A relay forwards only whole chunks, so each hop of a broadcast adds one
/// chunk's transfer time.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;

/// Sends a `chunk` message. Bytes that the link accepts immediately are not copied.
void send_chunk(Links& links, LinkId link, TransferId transfer, std::size_t offset,
                std::span<const std::byte> bytes);

}  // namespace rlrun::link
