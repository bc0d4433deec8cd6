// Activation checkpointing.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace rlrun::rl {

/// Returns `function(input)`, for which autograd saves only the input. The backward pass runs the
/// function again, so it must own what it uses. The parameters in it get their gradients only if
/// `input` requires one.
at::Tensor recomputed(std::function<at::Tensor(const at::Tensor&)> function,
                      const at::Tensor& input);

}  // namespace rlrun::rl
