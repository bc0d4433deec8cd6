// Reads a Hugging Face model's safetensors, in any tensor order, dtype and number of shards.
#pragma once

#include "rl/model/llama_shape.hpp"

namespace rlrun::rl {

/// Returns whether the weights in `folder` have an `lm_head` that differs from the embedding.
bool has_own_head(const std::filesystem::path& folder, const LlamaShape& model);

/// Reads the weights, from one file or from shards, as one flat fp32 array.
Buckets read_safetensors(const std::filesystem::path& folder, const LlamaShape& model, Head head);

}  // namespace rlrun::rl
