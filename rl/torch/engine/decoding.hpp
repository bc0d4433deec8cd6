// Batched autoregressive decoding with a KV cache.
#pragma once

#include "rl/rollout/sampler.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

/// The sampling parameters.
struct Decoding {
  double temperature = 0;  ///< The sampling temperature; 0 means greedy decoding.
  Truncation truncation{};
  Tokens end_tokens{};
};

/// Generates one completion for each request, in a single batch. A sequence leaves the batch when
/// it emits a stop token or reaches its token limit. Log-probabilities are normalized over the
/// whole vocabulary, after temperature scaling and before truncation.
std::vector<Turn> generate(const Llama& model, const std::vector<Request>& requests,
                           const Decoding& decoding);

}  // namespace rlrun::rl
