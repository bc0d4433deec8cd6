// Prompts with their answers, as supervised training takes them.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// Each of the assistant's turns becomes one of the policy's. What passes `seq_len` is cut off, and
/// the episode is then `truncated`.
Experience as_example(const Prompt& prompt, const Config& config, const Tokenizer& tokenizer);

}  // namespace rlrun::rl
