// Saves a Llama model in Hugging Face's format, given its parameters as one flat array of floats.
#pragma once

#include <rlrun/rl/assets.hpp>

#include <string>
#include <vector>

#include "rl/model/array_files.hpp"
#include "rl/model/model_files.hpp"

namespace rlrun::rl {

/// Returns the safetensors header that precedes the flat array in `kModelFile`.
std::string safetensors_header(const ModelInfo& model, bool bf16 = false);

/// Writes `kModelFile`, config.json and the tokenizer's files. Returns the checksum of
/// `kModelFile`.
FileSum write_llama(const std::filesystem::path& folder, const ModelInfo& model,
                    const Buckets& weights, bool bf16 = false);

/// Returns the names of the files that `write_llama` writes.
std::vector<std::string> files_of_llama(const ModelInfo& model);

}  // namespace rlrun::rl
