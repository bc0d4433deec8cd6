// Continuous batching: requests join and leave between any two tokens.
#pragma once

#include <random>

#include "rl/batching/decoder.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/rollout/sampler.hpp"

namespace rlrun::rl {

/// Returns the limits that the settings give a built-in engine of this model.
BatchLimits batch_limits_of(const Config& config, const LlamaShape& shape, bool bf16);

class ContinuousBatch {
 public:
  struct Finished {
    SequenceId id;
    Turn turn;
  };

  ContinuousBatch(const BatchLimits& limits, Tokens end_tokens)
      : scheduler_(limits), end_tokens_(std::move(end_tokens)) {}

  SequenceId add(const Request& request);
  void remove(SequenceId id);
  /// Says that the decoder has other weights from now on. Nothing that the old ones have cached is
  /// used again, so each token's log-probability is exactly that of its version.
  void set_version(long version);
  /// Runs one forward pass, and returns the turns that have reached an end token or their limit.
  std::vector<Finished> step(Decoder& decoder);

  [[nodiscard]] bool is_empty() const { return scheduler_.is_empty(); }

 private:
  struct Entry {
    std::int64_t max_tokens = 0;
    Draw settings;
    std::mt19937_64 random;
    Turn turn{};
  };

  SequenceScheduler scheduler_;
  Tokens end_tokens_;
  std::map<SequenceId, Entry> entries_;
  std::vector<Draw> draws_;
  long version_ = 0;
};

/// Generates one completion for each request, on the caller's thread.
std::vector<Turn> generate(Decoder& decoder, const std::vector<Request>& requests,
                           const Tokens& end_tokens, const BatchLimits& limits = {});

}  // namespace rlrun::rl
