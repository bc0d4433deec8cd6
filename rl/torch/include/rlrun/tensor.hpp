// Serialization of torch::Tensor, so that tensors can be passed in calls and put in the object
// store. A program that includes this header must link against rlrun::rl and rlrun::torch.
#pragma once

#include <rlrun/buffer.hpp>
#include <rlrun/codec.hpp>

#include <ATen/core/Tensor.h>

namespace rlrun {

/// The codec for tensors. Sending copies the elements into the object store, once. The receiver
/// gets a contiguous CPU tensor without a gradient, which is a copy-on-write view of the store:
/// writing to it copies the pages written, and changes no one else's view.
template <>
struct Codec<at::Tensor> {
  struct Parts {
    at::ScalarType type;
    std::vector<std::int64_t> sizes;
    Buffer data;
  };
  using Encoded = std::optional<Parts>;

  static void write(Writer& to, const at::Tensor& tensor);
  static at::Tensor read(Reader& from);
};

}  // namespace rlrun
