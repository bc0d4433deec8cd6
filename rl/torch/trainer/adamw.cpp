#include <rlrun/rl/adamw.hpp>

#include <ATen/ops/_fused_adamw.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "rl/torch/trainer/gradient_clipping.hpp"
#include "rl/torch/trainer/pieces.hpp"

namespace rlrun::rl {

AdamW AdamW::starting_at(const at::Tensor& weights) {
  const at::Tensor own = weights.detach().clone();
  return {own, own.new_zeros(own.sizes()), own.new_zeros(own.sizes())};
}

bool AdamW::descend(const at::Tensor& gradient, double norm, const Update& update) {
  constexpr double kEpsilon = 1e-8;
  const std::int64_t size = piece_size(weights);
  if (!std::isfinite(norm)) return false;

  const c10::NoGradGuard no_gradients;
  ++updates;
  const double clipping = clip_coefficient(norm, update.max_norm);
  const at::Tensor count = weights.new_full({}, updates, weights.options().dtype(at::kFloat));
  for (std::int64_t first = 0; first < weights.numel(); first += size) {
    const auto piece = [&](const at::Tensor& all) {
      return all.view(-1).slice(0, first, first + size);
    };
    at::_fused_adamw_({piece(weights)}, {piece(gradient).mul(clipping)}, {piece(mean)},
                      {piece(square)}, {}, {count}, update.lr, update.beta1, update.beta2,
                      update.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
  }
  return true;
}

}  // namespace rlrun::rl
