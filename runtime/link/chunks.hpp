// Sends the bytes of an object-store object over a connection, in chunks.
#pragma once

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// The size of one chunk of an object transfer. In a broadcast, a node forwards a chunk only after
/// receiving all of it, so each hop adds one chunk's transfer time to the latency.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;

/// Sends one chunk of an object. Only the bytes that the connection cannot take immediately are
/// copied into a send buffer.
void send_chunk(Links& links, LinkId link, TransferId transfer, std::size_t offset,
                std::span<const std::byte> bytes);

}  // namespace rlrun::link
