#pragma once

#include <rlrun/rl/config.hpp>

#include "rl/batching/sequence_scheduler.hpp"

namespace rlrun::rl {

/// The sampling of one sequence's next token, by inverse CDF.
struct Draw {
  std::int64_t output = 0;  ///< Which of the pass's outputs has the logits.
  double temperature = 1;   ///< 0 means greedy decoding.
  Truncation truncation{};
  double chance = 0;  ///< A uniform random number in [0, 1).

  std::int32_t token = 0;
  /// The token's log-probability over the whole vocabulary, after the temperature and before the
  /// truncation, as the trainer computes it.
  float logprob = 0;
};

/// A model with the storage of its KV cache.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Runs a forward pass, and sets the token and the log-probability of each draw.
  virtual void run(const Pass& pass, std::span<Draw> draws) = 0;
};

}  // namespace rlrun::rl
