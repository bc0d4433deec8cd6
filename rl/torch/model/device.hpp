// Where a role computes, and arrays between there and the store.
#pragma once

#include <rlrun/rl/config.hpp>

#include <ATen/core/Tensor.h>

#include "rl/gpu/gpu.hpp"

namespace rlrun::rl {

struct Device {
  /// On the GPU that this worker was given, if any. It also sets the number of threads.
  Device(const ModelConfig& model, const RoleConfig& role);

  [[nodiscard]] at::TensorOptions fp32() const { return options.dtype(at::kFloat); }

  Gpu* gpu = own_gpu();
  at::TensorOptions options;  ///< With the type that the model computes in.
};

inline at::ScalarType type_for(bool bf16) { return bf16 ? at::kBFloat16 : at::kFloat; }

/// `array` is contiguous.
inline std::span<std::byte> span_of(const at::Tensor& array) {
  return {static_cast<std::byte*>(array.data_ptr()), array.nbytes()};
}

/// Of one dimension, on the CPU. It copies nothing.
at::Tensor view_of(const Buffer& buffer, at::ScalarType type);
Ref<Buffer> to_buffer(const at::Tensor& array);

/// Each but the last has `kBucketBytes`.
Buckets to_buckets(const at::Tensor& array);

/// Fills `into` with the elements from `first` on. It fetches only the buckets that it needs, so
/// each but the last must have `kBucketBytes`.
void read_buckets(const Buckets& buckets, at::ScalarType type, std::int64_t first,
                  const at::Tensor& into);

/// All `count` elements, on that device and in its type.
at::Tensor load_array(const Buckets& buckets, at::ScalarType type, std::int64_t count,
                      const at::TensorOptions& options);

}  // namespace rlrun::rl
