#pragma once

#include <ATen/core/Tensor.h>

#include "rl/batching/decoder.hpp"

namespace rlrun::rl {

/// Sets the token and the log-probability of each draw. `logits` has a row for each output.
void sample_tokens(const at::Tensor& logits, std::span<Draw> draws);

}  // namespace rlrun::rl
