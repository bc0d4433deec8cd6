#pragma once

#include "base/os/environment.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::node {

/// Returns a worker's environment. It is the driver's, except for the variables that describe the
/// node, which come from `daemon`, and those that describe the worker's resources. The actor's own
/// variables override all others. `interface` is the cluster's network interface.
Environment worker_environment(wire::StartWorker::Reader start, const Environment& daemon,
                               const std::string& interface);

}  // namespace rlrun::node
