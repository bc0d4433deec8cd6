#include "rl/torch/trainer/surrogate.hpp"

#include <rlrun/rl/losses.hpp>

#include <ATen/TensorOperators.h>

namespace rlrun::rl {
namespace {

at::Tensor ratio_of(const at::Tensor& log_ratio) { return log_ratio.clamp(-20, 20).exp(); }

/// Returns, for each token, the sum of `values` over its sequence.
at::Tensor sequence_sums(const at::Tensor& values, const at::Tensor& row_of) {
  return values.new_zeros(values.sizes()).index_add(0, row_of, values).index_select(0, row_of);
}

/// Returns the importance-sampling weights that correct for the mismatch between the inference
/// engine's token probabilities and the trainer's.
at::Tensor correction_of(const PolicyTokens& tokens, const TrainerConfig& settings) {
  const at::Tensor gap = tokens.sampler_gap();
  if (settings.correction == Correction::none) return gap.new_ones({1});
  const at::Tensor weights = ratio_of(
      settings.correction == Correction::sequence ? sequence_sums(gap, tokens.row_of) : gap);
  const at::Tensor bounded = weights.clamp(settings.correction_floor, settings.correction_cap);
  return settings.masks_correction ? weights * (weights == bounded) : bounded;
}

/// DPPO takes the engine's probabilities as the old ones, and bounds their change, not their ratio.
Surrogate dppo(const PolicyTokens& tokens, const TrainerConfig& settings) {
  const at::Tensor own = tokens.logprobs - tokens.mass;
  const at::Tensor log_ratio = own - tokens.sampled;
  const at::Tensor change = own.detach().exp() - tokens.sampled.exp();
  const at::Tensor is_masked =
      (change > settings.clip_high).where(tokens.advantages > 0, change < -settings.clip);
  const at::Tensor gain = (tokens.advantages * ratio_of(log_ratio)).masked_fill(is_masked, 0);
  return {settings.sampler_kl * log_ratio.square() - gain, is_masked};
}

}  // namespace

Surrogate surrogate_of(const PolicyTokens& tokens, const TrainerConfig& settings) {
  if (settings.loss == Loss::dppo) return dppo(tokens, settings);
  at::Tensor log_ratio = tokens.logprobs - tokens.old;
  if (settings.loss == Loss::gspo) {
    log_ratio = sequence_sums(log_ratio, tokens.row_of) /
                sequence_sums(log_ratio.new_ones(log_ratio.sizes()), tokens.row_of);
  }
  const at::Tensor ratio = ratio_of(log_ratio.detach());
  const at::Tensor is_high = ratio > 1 + settings.clip_high;
  const at::Tensor weights = correction_of(tokens, settings);
  if (settings.loss == Loss::cispo) {
    return {
        -weights * ratio.clamp_max(1 + settings.clip_high) * tokens.advantages * tokens.logprobs,
        is_high.logical_and(tokens.advantages != 0)};
  }
  const at::Tensor is_low = (ratio < 1 - settings.clip).logical_and(tokens.advantages < 0);
  return {weights * policy_loss(log_ratio, log_ratio.new_zeros({1}), tokens.advantages,
                                settings.clip, settings.clip_high),
          is_high.where(tokens.advantages > 0, is_low)};
}

}  // namespace rlrun::rl
