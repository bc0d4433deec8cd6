// Weights that are being trained, with AdamW's state for them.
#pragma once

#include <rlrun/buffer.hpp>

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

class Learner {
 public:
  struct Update {
    double lr = 0;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double max_norm = 1;
  };

  explicit Learner(const at::Tensor& weights);

  [[nodiscard]] const at::Tensor& weights() const { return weights_; }
  /// Returns the norm of the gradient before clipping. If that is not finite, nothing changes.
  double descend(const at::Tensor& loss, const Update& update);

  [[nodiscard]] Ref<Buffer> publish() const;
  [[nodiscard]] Ref<Buffer> save() const;
  void load(const Buffer& saved);

 private:
  [[nodiscard]] std::span<std::byte> state_bytes() const;

  at::Tensor state_;    ///< The weights, the mean of the gradients, and the mean of their squares.
  at::Tensor weights_;  ///< The first row, as a leaf for autograd.
  std::int64_t updates_ = 0;
};

}  // namespace rlrun::rl
