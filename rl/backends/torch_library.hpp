// Loads librlrun_torch on demand, so that a process without tensors maps no LibTorch.
#pragma once

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the back ends on LibTorch. The first call loads their library, and throws if it cannot.
const BackendFactory& torch_backends();
/// Loads that library, and returns its path, for a driver to bring it to hosts that lack it.
std::filesystem::path torch_library_path();

/// Returns the version of LibTorch that the library was built with, without loading either.
std::string libtorch_version();

}  // namespace rlrun::rl
