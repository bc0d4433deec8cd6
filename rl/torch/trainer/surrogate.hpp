// The policy-gradient term of each loss, for each token. docs/algorithms.md has the formulas, and
// python/rlrun/_hosted/surrogate.py is the FSDP2 back end's version.
#pragma once

#include <rlrun/rl/config.hpp>

#include <ATen/core/Tensor.h>

namespace rlrun::rl {

/// A micro-batch's generated tokens. Each tensor has an entry for each of them.
struct PolicyTokens {
  at::Tensor logprobs;  ///< Under the current weights, with a gradient.
  at::Tensor old;       ///< Before the first update on this batch.
  /// The log of the probability that the engine's truncation kept, if its figures reflect that.
  at::Tensor mass;
  at::Tensor sampled;  ///< As the engine gave them.
  at::Tensor advantages;
  at::Tensor row_of;  ///< The index of the token's sequence.

  [[nodiscard]] at::Tensor sampler_gap() const { return old.sub(mass).sub(sampled); }
};

struct Surrogate {
  at::Tensor terms;
  at::Tensor is_clipped;  ///< Whether the trust region has cut or limited the token's gradient.
};

Surrogate surrogate_of(const PolicyTokens& tokens, const TrainerConfig& settings);

}  // namespace rlrun::rl
