// Gradient clipping by the global L2 norm. `norm_of` is public, in <rlrun/rl/adamw.hpp>.
#pragma once

namespace rlrun::rl {

/// Returns the factor that brings a gradient's norm down to `max_norm`, as `clip_grad_norm_` does.
double clip_coefficient(double norm, double max_norm);

}  // namespace rlrun::rl
