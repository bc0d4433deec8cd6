// Gradient clipping by the global L2 norm. `norm_of` is public, in <rlrun/rl/adamw.hpp>.
#pragma once

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// Returns how many elements to process at once. Chunking keeps temporary tensors small compared
/// with a large model, and small enough for the cache on a CPU.
inline std::int64_t piece_size(const at::Tensor& array) {
  return std::int64_t{1} << (array.is_cpu() ? 17U : 24U);
}

/// Returns the factor that brings a gradient's norm down to `max_norm`, as `clip_grad_norm_` does.
double clip_coefficient(double norm, double max_norm);

}  // namespace rlrun::rl
