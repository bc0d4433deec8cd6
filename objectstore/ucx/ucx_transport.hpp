#pragma once

#include <memory>
#include <string>

#include "objectstore/store/transport.hpp"

namespace rlrun::objectstore {

/// Chunks as UCX active messages, on a thread of their own: over RDMA where the node has a fabric,
/// else over TCP on `interface`. UCX_NET_DEVICES and UCX_TLS override that choice.
std::unique_ptr<Transport> open_ucx(const std::string& interface);

/// Merely loading UCX installs handlers for SIGHUP and four fatal signals. This takes them out.
void remove_ucx_signal_handlers();

}  // namespace rlrun::objectstore
