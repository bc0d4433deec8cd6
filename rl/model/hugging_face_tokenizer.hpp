#pragma once

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// Returns the tokenizer and chat template in `files`. They run in the Python helper, which starts
/// at the first use.
std::unique_ptr<const Tokenizer> hugging_face_tokenizer(
    const ModelFiles& files, const ModelConfig& settings,
    const std::vector<std::string>& stop_tokens);

}  // namespace rlrun::rl
