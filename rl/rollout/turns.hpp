// Converts episodes into requests for an inference engine, and the generated tokens into the
// policy's turns.
#pragma once

#include "rl/rollout/sampler.hpp"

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

/// The policy's next turn in several episodes, from its requests to its tokens. All arguments must
/// outlive it.
class NextTurns {
 public:
  /// Tokenizes the environment's turns since the policy's last turn. An episode with no room left
  /// needs no request: it gets an empty turn at once, and is marked truncated.
  NextTurns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
            const Tokenizer& tokenizer, std::uint64_t seed);

  [[nodiscard]] const std::vector<Request>& requests() const { return requests_; }
  /// Appends the turns that were generated for the requests to their episodes.
  void append(std::vector<Turn> turns);

 private:
  const TurnSettings& settings_;
  const Tokenizer& tokenizer_;
  std::vector<Request> requests_;
  std::vector<Episode*> asking_;
};

/// Appends the policy's next turn to each episode, and blocks meanwhile.
void add_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete);

/// Returns a single-turn episode for each prompt.
std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const TurnSettings& settings,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete);

}  // namespace rlrun::rl
