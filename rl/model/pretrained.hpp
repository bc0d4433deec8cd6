// Locates and reads pretrained models in Hugging Face's format.
#pragma once

#include <rlrun/rl/assets.hpp>

#include "rl/model/model_files.hpp"

namespace rlrun::rl {

/// Reads the model in `folder`, except for its weights. Throws, naming the cause, for a model that
/// no back end can take.
ModelInfo read_description(const std::filesystem::path& folder, Head head);

/// Returns `name` if it is a folder, or else downloads that model's config and tokenizer files and
/// returns their folder in the Hugging Face cache.
std::filesystem::path locate_description(const std::string& name);

/// Returns `name` if it is a folder, or else downloads that model's weights and returns their
/// folder in the Hugging Face cache.
std::filesystem::path locate_weights(const std::string& name);

}  // namespace rlrun::rl
