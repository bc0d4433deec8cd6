// The terms of the losses, element by element, for learners of your own. docs/algorithms.md has the
// formulas. Link rlrun::rl and rlrun::torch.
//
// Each log-ratio is clamped to 20 before its exponential, whose overflow would make the gradient
// NaN.
#pragma once

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// PPO's clipped objective, negated. `old` is under the weights that the batch began with.
at::Tensor policy_loss(const at::Tensor& logprobs, const at::Tensor& old,
                       const at::Tensor& advantages, double clip_low, double clip_high);

/// The k3 estimate of the KL divergence from the reference.
at::Tensor kl_estimate(const at::Tensor& logprobs, const at::Tensor& reference);

/// Half the larger of the squared errors with and without clipping to `old`.
at::Tensor value_loss(const at::Tensor& values, const at::Tensor& old, const at::Tensor& returns,
                      double clip);

/// The weight of a sample that other weights made, from the log of the ratio of its probabilities.
at::Tensor truncated_importance(const at::Tensor& log_ratio, double cap);

}  // namespace rlrun::rl
