#pragma once

#include "base/os/environment.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::node {

/// The driver's variables, but for those that describe a node, which come from `daemon`, and those
/// that describe the worker's share of it. The actor's own come last. `interface` is the cluster's.
Environment worker_environment(wire::StartWorker::Reader start, const Environment& daemon,
                               const std::string& interface);

}  // namespace rlrun::node
