#include <rlrun/rl/adamw.hpp>

#include <c10/core/GradMode.h>

#include <cmath>

namespace rlrun::rl {

namespace {

/// Returns how many elements to process at once. Chunks keep temporaries small beside a large
/// model, and within the cache on a CPU.
std::int64_t piece_size(const at::Tensor& array) {
  return std::int64_t{1} << (array.is_cpu() ? 17U : 24U);
}

}  // namespace

double norm_of(const at::Tensor& gradient) {
  at::Tensor squares = gradient.new_zeros({}, at::kDouble);
  for (const at::Tensor& piece : gradient.detach().reshape(-1).split(piece_size(gradient))) {
    squares.add_(piece.norm().to(at::kDouble).square());
  }
  return std::sqrt(squares.item<double>());
}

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
  const double shrink = std::min(1.0, update.max_norm / (norm + 1e-6));
  for (std::int64_t first = 0; first < weights.numel(); first += size) {
    const auto piece = [&](const at::Tensor& all) {
      return all.view(-1).slice(0, first, first + size);
    };
    const at::Tensor clipped = piece(gradient).mul(shrink);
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
