// The stream between two processes of one node.
#pragma once

#include <memory>

#include "base/os/fd.hpp"
#include "runtime/link/stream.hpp"

namespace rlrun::link {

/// Bytes go through two rings in a memfd. The Unix socket carries that memfd, wakes a sleeping
/// peer, and tells by its end that the peer is gone. Both throw unless the peer is the same user.
std::unique_ptr<Stream> open_ring_stream(Fd socket);
std::unique_ptr<Stream> accept_ring_stream(Fd socket);

}  // namespace rlrun::link
