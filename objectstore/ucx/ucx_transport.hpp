#pragma once

#include <memory>
#include <optional>
#include <string>

#include "objectstore/store/transport.hpp"

namespace rlrun::objectstore {

/// Chunks as UCX active messages, on a thread of their own: over RDMA where the node has a fabric,
/// else over TCP on `interface`, if there is one. UCX_NET_DEVICES and UCX_TLS override that choice,
/// but cannot bring in TCP. Throws if UCX cannot start.
std::unique_ptr<Transport> open_ucx(const std::optional<std::string>& interface);

/// Merely loading UCX installs handlers for SIGHUP and four fatal signals. This takes them out.
void remove_ucx_signal_handlers();

}  // namespace rlrun::objectstore
