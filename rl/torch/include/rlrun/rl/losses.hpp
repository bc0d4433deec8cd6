// Element-wise loss terms, for custom trainers. docs/algorithms.md has the formulas. Link rlrun::rl
// and rlrun::torch.
//
// Each log-ratio is clamped to [-20, 20] before `exp`, whose overflow would make the gradient NaN.
#pragma once

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// Returns PPO's clipped surrogate objective, negated. `old` holds the log-probabilities from
/// before the first update on this batch.
at::Tensor policy_loss(const at::Tensor& logprobs, const at::Tensor& old,
                       const at::Tensor& advantages, double clip_low, double clip_high);

/// Returns the k3 estimate of the KL divergence from the reference model.
at::Tensor kl_estimate(const at::Tensor& logprobs, const at::Tensor& reference);

/// Returns PPO's clipped value loss: half the larger of the squared errors with and without
/// clipping `values` to within `clip` of `old`.
at::Tensor value_loss(const at::Tensor& values, const at::Tensor& old, const at::Tensor& returns,
                      double clip);

/// Returns the truncated importance-sampling weight of an off-policy sample: `min(exp(log_ratio),
/// cap)`, without a gradient.
at::Tensor truncated_importance(const at::Tensor& log_ratio, double cap);

}  // namespace rlrun::rl
