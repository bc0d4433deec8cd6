#pragma once

#include "base/os/environment.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::node {

/// Returns a worker's environment variables. They are the driver's, except that those that describe
/// the node come from the daemon's environment, `daemon`, and those that describe the worker's
/// resources are set here. The actor's own variables override all others. `interface` is the
/// cluster's network interface.
Environment worker_environment(wire::StartWorker::Reader start, const Environment& daemon,
                               const std::string& interface);

}  // namespace rlrun::node
