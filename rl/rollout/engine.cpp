#include "rl/rollout/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <thread>

namespace rlrun::rl {
namespace {

bool has_generated(const Episode& episode) {
  return std::ranges::any_of(episode.turns, &Turn::from_policy);
}

}  // namespace

AsyncSampler on_threads(Sampler blocking, std::size_t calls) {
  if (calls == 1) {
    return [blocking = std::move(blocking)](const std::vector<Request>& requests,
                                            const Weights& weights) -> Async<std::vector<Turn>> {
      co_return blocking(requests, weights);
    };
  }
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  return
      [blocking = std::move(blocking), pool = std::make_shared<ThreadPool>(std::min(calls, cores))](
          const std::vector<Request>& requests, const Weights& weights) {
        return pool->run([&] { return blocking(requests, weights); });
      };
}

std::vector<Episode> Engine::answer_all(const std::vector<Prompt>& prompts, const Weights& weights,
                                        std::uint64_t seed) const {
  return answer_each(
      prompts, sources_.at(0), *tokenizer_, seed,
      [&](const std::vector<Request>& requests) { return sync_wait(sampler_(requests, weights)); });
}

Async<> Engine::generate_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
                               const Weights& weights, std::uint64_t seed) const {
  NextTurns next(episodes, settings, *tokenizer_, seed);
  if (!next.requests().empty()) {
    std::vector<Turn> turns = co_await sampler_(next.requests(), weights);
    next.append(std::move(turns));
  }
  for (Episode* episode : episodes) {
    if (!episode->turns.back().tokens.empty()) continue;
    if (episode->policy_tokens() == 0) {
      throw Error(
          fmt::format("the prompt alone fills the {} tokens of seq_len", settings.max_length));
    }
    episode->turns.back().version = weights.version;
  }
}

Async<Samples> Engine::play_group(const Prompt& prompt, const Weights& weights,
                                  GroupBatcher::Environment environment) const {
  const TurnSettings& settings = sources_.at(prompt.source);
  std::mt19937_64 seeds(prompt.seed);
  const GroupBatcher::Generate generate = [&](const std::vector<Episode*>& episodes) {
    return generate_turns(episodes, settings, weights, seeds());
  };
  GroupBatcher group(settings.group_size, prompt.seed);
  Samples samples{prompt};
  samples.episodes = co_await group.run(environment, generate);
  if (environment.coroutine != nullptr && std::ranges::none_of(samples.episodes, has_generated)) {
    throw Error("no episode has a turn of the policy; does `play` co_await `dialogue.generate()`?");
  }
  co_return samples;
}

}  // namespace rlrun::rl
