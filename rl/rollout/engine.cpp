#include "rl/rollout/engine.hpp"

#include <fmt/format.h>

#include <random>

#include "rl/rollout/group_batcher.hpp"

namespace rlrun::rl {

/// A tokenizer and a generator, with the config that they refer to.
class Engine {
 public:
  explicit Engine(Config settings) : config(std::move(settings)) {}

  const Config config;
  const Tokenizer tokenizer{config};
  const Generator generator = config.inference.backend == Backend::built_in
                                  ? built_in_generator(config)
                                  : outside_generator(config);
};

std::shared_ptr<Engine> detail::make_engine(const Config& config) {
  return std::make_shared<Engine>(config);
}

std::vector<Episode> answer_all(Engine& engine, const std::vector<Prompt>& prompts,
                                const Weights& weights, std::uint64_t seed) {
  return answer_each(
      prompts, engine.config, engine.tokenizer, seed,
      [&](const std::vector<Request>& requests) { return engine.generator(requests, weights); });
}

Samples detail::play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                           const std::function<void(Dialogue&)>& play) {
  const Config& config = engine.config;
  std::mt19937_64 seeds(prompt.seed);
  const auto generate = [&](const std::vector<Episode*>& episodes) {
    add_turns(
        episodes, config, engine.tokenizer, seeds(),
        [&](const std::vector<Request>& requests) { return engine.generator(requests, weights); });
    for (Episode* episode : episodes) {
      if (!episode->turns.back().tokens.empty()) continue;
      if (episode->policy_tokens() == 0) {
        throw Error(
            fmt::format("the prompt alone fills the {} tokens of seq_len", config.max_length()));
      }
      episode->turns.back().version = weights.version;
    }
  };
  return {prompt,
          GroupBatcher(config.sampling.rollouts_per_example, prompt.seed).run(play, generate)};
}

}  // namespace rlrun::rl
