// Batched autoregressive decoding with a KV cache.
#pragma once

#include "rl/rollout/sampler.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

/// The sampling parameters.
struct Decoding {
  double temperature = 0;  ///< 0 means greedy decoding.
  double top_p = 1;
  Tokens end_tokens{};
};

/// Generates a turn for each request, in one batch. A sequence leaves the batch when it reaches an
/// end token or its `max_tokens`. Log-probabilities are normalized over the whole vocabulary, after
/// temperature scaling and before top-p filtering.
std::vector<Turn> generate(const Llama& model, const std::vector<Request>& requests,
                           const Decoding& decoding);

}  // namespace rlrun::rl
