// What both ends of a transfer between stores agree on.
#pragma once

#include <cstddef>

namespace rlrun::node {

/// A relay passes on whole chunks, so each hop of a broadcast adds the time of one.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20U;

}  // namespace rlrun::node
