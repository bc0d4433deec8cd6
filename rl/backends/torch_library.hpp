// Loads librlrun_torch on demand, so that a process without tensors maps no LibTorch.
#pragma once

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the factory of the LibTorch back ends. The first call loads librlrun_torch, and throws
/// if it cannot.
const BackendFactory& torch_backends();
/// Loads librlrun_torch and returns its path, so that the driver can copy it to hosts that lack it.
std::filesystem::path torch_library_path();

/// Returns the LibTorch version that librlrun_torch was built with. It loads neither library.
std::string libtorch_version();

}  // namespace rlrun::rl
