// Converts episodes into requests for an inference engine, and the generated tokens into the
// policy's turns.
#pragma once

#include "rl/rollout/generator.hpp"

namespace rlrun::rl {

/// The settings that begin an episode and end its turns.
struct TurnSettings {
  std::string system_prompt{};
  std::int64_t max_tokens = 0;  ///< The most tokens in a turn of the policy.
  std::int64_t max_length = 0;  ///< The most tokens in an episode.
  Tokens end_tokens{};

  static TurnSettings of(const Config& config, const ModelInfo& model) {
    return {config.task.system_prompt, config.sampling.max_tokens, model.max_length(config.seq_len),
            model.end_tokens};
  }
};

/// A function that returns a turn for each request, with its tokens, their log-probabilities and
/// the weights' version.
using Complete = std::function<std::vector<Turn>(const std::vector<Request>&)>;

/// Tokenizes the environment's turns since the policy's last turn, and appends the policy's next
/// turn to each episode. An episode with no room left gets an empty turn, and is marked truncated.
void add_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete);

/// Returns a single-turn episode for each prompt.
std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const TurnSettings& settings,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete);

}  // namespace rlrun::rl
