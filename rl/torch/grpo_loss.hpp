#pragma once

#include <rlrun/rl/config.hpp>

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// Each has one element for each token that the policy made.
struct TokenScores {
  at::Tensor logprobs;  ///< Under the weights being trained.
  at::Tensor sampled;   ///< Under the weights that made the tokens.
  at::Tensor reference;
  at::Tensor advantages;
};

struct GrpoLoss {
  at::Tensor loss;
  at::Tensor kl;
};

/// The clipped policy gradient plus the k3 estimate of the KL, as a mean over all tokens.
GrpoLoss grpo_loss(const TokenScores& scores, const TrainerConfig& config);

}  // namespace rlrun::rl
