// Copies flat tensors into the object store and out of it.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// Returns the bytes of `array`, which must be contiguous.
inline std::span<std::byte> span_of(const at::Tensor& array) {
  return {static_cast<std::byte*>(array.data_ptr()), array.nbytes()};
}

/// Returns a zero-copy view of `buffer` as a 1-D CPU tensor.
at::Tensor view_of(const Buffer& buffer, at::ScalarType type);
Ref<Buffer> to_buffer(const at::Tensor& array);

/// Copies a 1-D tensor into the object store, in buckets. Each bucket but the last has
/// `kBucketBytes`.
Buckets to_buckets(const at::Tensor& array);

/// Fills `into` from a tensor that is stored in chunks (buckets), starting at element `first`. Only
/// the needed buckets are fetched. To locate them, it assumes that every bucket but the last has
/// the size `kBucketBytes`.
void read_buckets(const Buckets& buckets, at::ScalarType type, std::int64_t first,
                  const at::Tensor& into);

/// Loads the buckets' elements, stored as `type`, into a tensor with the device and dtype of
/// `options`. Throws unless there are exactly `count` elements.
at::Tensor load_array(const Buckets& buckets, at::ScalarType type, std::int64_t count,
                      const at::TensorOptions& options);

}  // namespace rlrun::rl
