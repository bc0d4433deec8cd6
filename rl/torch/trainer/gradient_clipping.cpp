#include "rl/torch/trainer/gradient_clipping.hpp"

#include <rlrun/rl/adamw.hpp>

#include <algorithm>
#include <cmath>

#include "rl/torch/trainer/pieces.hpp"

namespace rlrun::rl {

double norm_of(const at::Tensor& gradient) {
  at::Tensor squares = gradient.new_zeros({}, at::kDouble);
  for (const at::Tensor& piece : gradient.detach().reshape(-1).split(piece_size(gradient))) {
    squares.add_(piece.norm().to(at::kDouble).square());
  }
  return std::sqrt(squares.item<double>());
}

double clip_coefficient(double norm, double max_norm) {
  return std::min(1.0, max_norm / (norm + 1e-6));
}

}  // namespace rlrun::rl
