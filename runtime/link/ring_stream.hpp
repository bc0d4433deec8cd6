// The shared-memory stream between two processes on one node.
#pragma once

#include <memory>

#include "base/os/fd.hpp"
#include "runtime/link/stream.hpp"

namespace rlrun::link {

/// `open_ring_stream` makes the connecting end of a stream, and `accept_ring_stream` the accepting
/// end. Bytes go through two ring buffers in a memfd. The Unix socket passes that memfd, wakes a
/// sleeping peer, and signals the peer's exit by EOF. Both functions throw unless the peer runs as
/// the same user.
std::unique_ptr<Stream> open_ring_stream(Fd socket);
std::unique_ptr<Stream> accept_ring_stream(Fd socket);

}  // namespace rlrun::link
