// Loads librlrun_torch on demand, so that a process without tensors maps no LibTorch.
#pragma once

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the back ends on LibTorch. The first call loads their library, and throws if it cannot.
///
/// A driver calls it before its first actor. Nodes get the libraries that the driver has loaded by
/// then, so its workers can load this one on a host that lacks it.
const BackendFactory& torch_backends();

/// Returns the version of LibTorch that the library was built with, without loading either.
std::string libtorch_version();

}  // namespace rlrun::rl
