#pragma once

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// Returns a Hugging Face tokenizer, with its chat template, loaded from `files`. It runs in a
/// Python subprocess, which is started on first use.
std::unique_ptr<const Tokenizer> hugging_face_tokenizer(
    const ModelFiles& files, const ModelConfig& settings,
    const std::vector<std::string>& stop_tokens);

}  // namespace rlrun::rl
