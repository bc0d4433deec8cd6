// The AdamW optimizer, for weights that are a single tensor. Link rlrun::rl and rlrun::torch.
#pragma once

#include <rlrun/tensor.hpp>

namespace rlrun::rl {

/// The hyperparameters of one optimizer step.
struct Update {
  double lr = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double weight_decay = 0;
  double max_norm = 1;  ///< The maximum L2 norm, for gradient clipping.
};

/// Returns the L2 norm, accurately at any size. On a CPU, `Tensor::norm` is 2% too low at 10^8
/// elements.
double norm_of(const at::Tensor& gradient);

/// The weights and their AdamW state. It is a C++ aggregate, so the runtime can serialize it for
/// actor calls and actor snapshots.
struct AdamW {
  at::Tensor weights{};
  at::Tensor mean{};    ///< The first moment: the moving average of the gradients.
  at::Tensor square{};  ///< The second moment: the moving average of the squared gradients.
  std::int64_t updates = 0;

  /// Returns a fresh optimizer state with a copy of `weights`.
  static AdamW starting_at(const at::Tensor& weights);

  /// Clips the gradient and takes one optimizer step. `gradient` may be one shard, but `norm` must
  /// be the L2 norm of the full gradient. If `norm` is not finite, the step is skipped and the
  /// result is false (guarantee R6).
  bool descend(const at::Tensor& gradient, double norm, const Update& update);
};

}  // namespace rlrun::rl
