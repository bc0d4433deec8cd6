// Gradient clipping by the global L2 norm. `norm_of`, which computes that norm, is declared in the
// public header <rlrun/rl/adamw.hpp>.
#pragma once

namespace rlrun::rl {

/// Returns the factor, at most 1, by which to scale a gradient of norm `norm` so that its norm does
/// not exceed `max_norm`, as in `clip_grad_norm_`. The AdamW step applies this factor before it
/// updates the moments.
double clip_coefficient(double norm, double max_norm);

}  // namespace rlrun::rl
