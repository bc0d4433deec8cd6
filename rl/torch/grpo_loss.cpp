#include "rl/torch/grpo_loss.hpp"

#include <ATen/TensorOperators.h>

namespace rlrun::rl {
namespace {

/// Clamped before the exponential, whose overflow would make the gradient NaN.
at::Tensor log_ratio(const at::Tensor& above, const at::Tensor& below) {
  return (above - below).clamp(-20, 20);
}

}  // namespace

GrpoLoss grpo_loss(const TokenScores& scores, const TrainerConfig& config) {
  const at::Tensor ratio = log_ratio(scores.logprobs, scores.sampled).exp();
  const at::Tensor gain =
      (ratio * scores.advantages)
          .minimum(ratio.clamp(1 - config.clip, 1 + config.clip) * scores.advantages);
  const at::Tensor drift = log_ratio(scores.reference, scores.logprobs);
  const at::Tensor kl = (drift.exp() - drift - 1).mean();
  return {config.kl * kl - gain.mean(), kl};
}

}  // namespace rlrun::rl
