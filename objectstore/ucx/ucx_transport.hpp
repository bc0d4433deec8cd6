#pragma once

#include <memory>
#include <optional>
#include <string>

#include "objectstore/store/transport.hpp"

namespace rlrun::objectstore {

/// Returns a transport that sends object data as UCX active messages, on its own thread. It uses
/// RDMA if the node has RDMA hardware, and otherwise TCP on the network interface `interface`.
/// UCX_NET_DEVICES and UCX_TLS override that choice, but TCP is never used if no interface is
/// given. Throws if UCX cannot start.
std::unique_ptr<Transport> open_ucx(const std::optional<std::string>& interface);

/// Removes the handlers for SIGHUP and four fatal signals that UCX installs as soon as it is
/// loaded.
void remove_ucx_signal_handlers();

}  // namespace rlrun::objectstore
