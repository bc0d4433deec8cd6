// Activation checkpointing.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace rlrun::rl {

/// Returns `function(input)`, for which autograd saves only the input. The backward pass runs
/// `function` again, so `function` must own everything that it captures. Parameters that it uses
/// get gradients only if `input` requires a gradient.
at::Tensor recomputed(std::function<at::Tensor(const at::Tensor&)> function,
                      const at::Tensor& input);

}  // namespace rlrun::rl
