// Converts episodes into requests for an inference engine, and the generated tokens into the
// policy's turns.
#pragma once

#include <functional>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// A request to an inference engine for one completion.
struct Request {
  Tokens context{};
  std::int64_t max_tokens = 0;  ///< The most tokens to generate, which is at least 1.
  std::uint64_t seed = 0;
};

/// A function that returns a turn for each request, with its tokens, their log-probabilities and
/// the weights' version.
using Complete = std::function<std::vector<Turn>(const std::vector<Request>&)>;

/// Tokenizes the environment's turns since the policy's last turn, and appends the policy's next
/// turn to each episode. An episode with no room left gets an empty turn, and is marked truncated.
void add_turns(const std::vector<Episode*>& episodes, const Config& config,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete);

/// Returns a single-turn episode for each prompt.
std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const Config& config,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete);

}  // namespace rlrun::rl
