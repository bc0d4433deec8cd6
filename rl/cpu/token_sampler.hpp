// Fused sampling on the CPU: from one row of logits to a token, with no sort of the vocabulary.
#pragma once

#include "rl/batching/decoder.hpp"
#include "rl/cpu/kernels.hpp"

namespace rlrun::rl::cpu {

/// Samples tokens from logits. It owns its scratch memory, so each thread needs its own.
class TokenSampler {
 public:
  TokenSampler(std::int64_t vocabulary_size, const Kernels& kernels);

  /// `logits` must be padded with minus infinity to whole strips.
  void sample(const float* logits, Draw& draw);

 private:
  [[nodiscard]] std::int32_t choose_from_all(double aim) const;
  std::int32_t choose_from_kept(const Draw& draw, double total);

  std::int64_t vocabulary_size_;
  const Kernels& kernels_;
  /// Each token's probability, relative to that of the likeliest, and the sums of their strips.
  std::vector<float> odds_, sums_;
  std::vector<std::int32_t> kept_;
};

}  // namespace rlrun::rl::cpu
