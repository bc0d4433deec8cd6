#include <rlrun/rl/adamw.hpp>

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
  for (std::int64_t first = 0; first < weights.numel(); first += size) {
    const auto piece = [&](const at::Tensor& all) {
      return all.view(-1).slice(0, first, first + size);
    };
    const at::Tensor clipped = piece(gradient).mul(clipping);
    const at::Tensor first_moment = piece(mean).lerp_(clipped, 1 - update.beta1);
    const at::Tensor second_moment = piece(square).lerp_(clipped.square(), 1 - update.beta2);
    const at::Tensor scale =
        second_moment.div(1 - std::pow(update.beta2, updates)).sqrt_().add_(kEpsilon);
    piece(weights)
        .mul_(1 - update.lr * update.weight_decay)
        .addcdiv_(first_moment, scale, -update.lr / (1 - std::pow(update.beta1, updates)));
  }
  return true;
}

}  // namespace rlrun::rl
