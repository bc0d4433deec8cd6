// How the bytes of an object go over a link.
#pragma once

#include "runtime/link/links.hpp"

namespace rlrun::link {

/// A relay passes on whole chunks, so each hop of a broadcast adds the time of one.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;

/// Sends a `chunk` message. As far as the link takes them at once, the bytes are not copied.
void send_chunk(Links& links, LinkId link, TransferId transfer, std::size_t offset,
                std::span<const std::byte> bytes);

}  // namespace rlrun::link
