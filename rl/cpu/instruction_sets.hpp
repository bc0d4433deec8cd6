#pragma once

#include <vector>

#include "rl/cpu/kernels.hpp"

namespace rlrun::rl::cpu {

/// Returns the kernels that this CPU can run. The fastest are the last.
const std::vector<Kernels>& usable_kernels();

}  // namespace rlrun::rl::cpu
