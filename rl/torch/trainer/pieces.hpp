// The chunk size for element-wise operations on a large flat tensor.
#pragma once

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// Returns how many elements to process at once. Chunking keeps temporary tensors small compared
/// with a large model, and small enough for the cache on a CPU.
inline std::int64_t piece_size(const at::Tensor& array) {
  return std::int64_t{1} << (array.is_cpu() ? 17U : 24U);
}

}  // namespace rlrun::rl
