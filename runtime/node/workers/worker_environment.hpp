#pragma once

#include "base/os/environment.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::node {

/// Returns a worker's environment variables, starting from a copy of the driver's. Variables that
/// describe the node are taken from the node's daemon, and those that describe the worker's
/// resources are computed here. The actor's own variables override all others. `interface` names
/// the cluster's network interface.
Environment worker_environment(wire::StartWorker::Reader start, const Environment& daemon,
                               const std::string& interface);

}  // namespace rlrun::node
