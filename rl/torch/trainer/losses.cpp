#include <rlrun/rl/losses.hpp>

namespace rlrun::rl {
namespace {

at::Tensor bounded(const at::Tensor& log_ratio) { return log_ratio.clamp(-20, 20); }

}  // namespace

at::Tensor policy_loss(const at::Tensor& logprobs, const at::Tensor& old,
                       const at::Tensor& advantages, double clip_low, double clip_high) {
  const at::Tensor ratio = bounded(logprobs.sub(old)).exp();
  return ratio.mul(advantages)
      .minimum(ratio.clamp(1 - clip_low, 1 + clip_high).mul(advantages))
      .neg();
}

at::Tensor kl_estimate(const at::Tensor& logprobs, const at::Tensor& reference) {
  const at::Tensor drift = bounded(reference.sub(logprobs));
  return drift.exp().sub(drift).sub(1);
}

at::Tensor value_loss(const at::Tensor& values, const at::Tensor& old, const at::Tensor& returns,
                      double clip) {
  const at::Tensor clipped = values.clamp(old.sub(clip), old.add(clip));
  return values.sub(returns).square().maximum(clipped.sub(returns).square()).mul(0.5);
}

at::Tensor truncated_importance(const at::Tensor& log_ratio, double cap) {
  return bounded(log_ratio.detach()).exp().clamp_max(cap);
}

}  // namespace rlrun::rl
