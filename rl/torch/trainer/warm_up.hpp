#pragma once

#include "rl/model/llama_shape.hpp"

namespace rlrun::rl {

/// Initializes the toy model, trains it on this process's CPU, and returns its weights.
Buckets warm_up(const LlamaShape& shape, const WarmUpConfig& settings, std::int64_t seed);

}  // namespace rlrun::rl
