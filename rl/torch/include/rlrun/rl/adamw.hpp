// The optimizer, for weights that are one tensor. Link rlrun::rl and rlrun::torch.
#pragma once

#include <rlrun/tensor.hpp>

namespace rlrun::rl {

struct Update {
  double lr = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double weight_decay = 0;
  double max_norm = 1;  ///< For gradient clipping.
};

/// The Euclidean norm, right at any size. On a CPU, `Tensor::norm` is 2% too low at 10^8 elements.
double norm_of(const at::Tensor& gradient);

/// An aggregate, so it can travel and be a snapshot.
struct AdamW {
  at::Tensor weights{};
  at::Tensor mean{};    ///< Of the gradients.
  at::Tensor square{};  ///< The mean of their squares.
  std::int64_t updates = 0;

  /// With a copy of `weights`.
  static AdamW starting_at(const at::Tensor& weights);

  /// `norm` is that of the whole gradient, of which `gradient` may be a part. If it is not finite,
  /// nothing changes and the result is false (R6).
  bool descend(const at::Tensor& gradient, double norm, const Update& update);
};

}  // namespace rlrun::rl
