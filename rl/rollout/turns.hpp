// From episodes to an engine's requests, and from its tokens to the policy's turns.
#pragma once

#include <functional>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

struct Request {
  Tokens context{};
  std::int64_t max_tokens = 0;  ///< At least 1.
  std::uint64_t seed = 0;
};

/// A turn for each request, with its tokens, their log-probabilities and the weights' version.
using Complete = std::function<std::vector<Turn>(const std::vector<Request>&)>;

/// Gives tokens to what the world has said since the policy's last turn, and adds the policy's
/// next. That is empty, and the episode truncated, if the episode has no room left.
void add_turns(const std::vector<Episode*>& episodes, const Config& config,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete);

/// An episode of one exchange for each prompt.
std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const Config& config,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete);

}  // namespace rlrun::rl
