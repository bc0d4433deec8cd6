#include "rl/rollout/engine.hpp"

#include <fmt/format.h>

#include <random>

#include "rl/rollout/group_batcher.hpp"

namespace rlrun::rl {

std::vector<Episode> Engine::answer_all(const std::vector<Prompt>& prompts, const Weights& weights,
                                        std::uint64_t seed) const {
  return answer_each(
      prompts, settings_, *tokenizer_, seed,
      [&](const std::vector<Request>& requests) { return generator_(requests, weights); });
}

Samples Engine::play_group(const Prompt& prompt, const Weights& weights,
                           const std::function<void(Dialogue&)>& play) const {
  std::mt19937_64 seeds(prompt.seed);
  const auto generate = [&](const std::vector<Episode*>& episodes) {
    add_turns(episodes, settings_, *tokenizer_, seeds(),
              [&](const std::vector<Request>& requests) { return generator_(requests, weights); });
    for (Episode* episode : episodes) {
      if (!episode->turns.back().tokens.empty()) continue;
      if (episode->policy_tokens() == 0) {
        throw Error(
            fmt::format("the prompt alone fills the {} tokens of seq_len", settings_.max_length));
      }
      episode->turns.back().version = weights.version;
    }
  };
  return {prompt, GroupBatcher(group_size_, prompt.seed).run(play, generate)};
}

}  // namespace rlrun::rl
