// Converts episodes into requests for an inference engine, and the generated tokens into the
// policy's turns.
#pragma once

#include "rl/rollout/context_encoder.hpp"
#include "rl/rollout/sampler.hpp"

namespace rlrun::rl {

/// The settings for generating an episode's turns: the system prompt, length limits, stop
/// tokens and sampling parameters.
struct TurnSettings {
  std::string system_prompt{};
  /// The maximum number of tokens that the policy may generate in one turn.
  std::int64_t max_tokens = 0;
  std::int64_t max_length = 0;  ///< The maximum number of tokens in a whole episode.
  Tokens end_tokens{};
  double temperature = 1;
  Truncation truncation{};
  std::int64_t group_size = 1;  ///< The number of episodes for one prompt.
  long priority = 0;

  static TurnSettings of(const Config& config, const ModelInfo& model, std::size_t source = 0) {
    const SourceConfig own = config.source(source);
    return {own.task.system_prompt,           own.sampling.max_tokens,
            model.max_length(config.seq_len), model.end_tokens,
            own.sampling.temperature,         own.sampling.truncation(),
            own.sampling.rollouts_per_example};
  }
};

/// A function that generates one assistant turn for each request. A turn has its tokens, their
/// log-probabilities and the version of the weights that generated them.
using Complete = std::function<std::vector<Turn>(const std::vector<Request>&)>;

/// One generation step for several episodes: it builds a request for each episode's next policy
/// turn, and then appends the results. The constructor's arguments must outlive this object.
class NextTurns {
 public:
  /// Tokenizes the environment's turns since the policy's last turn, and builds the requests. An
  /// episode that is already at `max_length` gets an empty turn instead, and is marked truncated.
  NextTurns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
            ContextEncoder& encoder, std::uint64_t seed);

  [[nodiscard]] const std::vector<Request>& requests() const { return requests_; }
  /// Appends each generated turn to its episode. `turns` must be in the order of `requests()`.
  void append(std::vector<Turn> turns);

 private:
  const TurnSettings& settings_;
  const Tokenizer& tokenizer_;
  std::vector<Request> requests_;
  std::vector<Episode*> asking_;
};

/// Generates the policy's next turn for each episode and appends it. It blocks until all are done.
void add_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete);

/// Fills `episodes` with one for each prompt, which has only that prompt. Returns their addresses.
std::vector<Episode*> open_episodes(const std::vector<Prompt>& prompts,
                                    std::vector<Episode>& episodes);

/// Returns a single-turn episode for each prompt.
std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const TurnSettings& settings,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete);

}  // namespace rlrun::rl
