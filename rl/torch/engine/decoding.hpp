// A model as it generates.
#pragma once

#include "rl/rollout/turns.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

struct Decoding {
  double temperature = 0;  ///< At 0, each token is the most likely one.
  double top_p = 1;
};

/// As one batch, which a row leaves at an end token or at its limit. A token's log-probability is
/// that with which it was drawn.
std::vector<Turn> generate(const Llama& model, const std::vector<Request>& requests,
                           const Decoding& decoding);

}  // namespace rlrun::rl
