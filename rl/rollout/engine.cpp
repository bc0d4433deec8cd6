#include "rl/rollout/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <random>

namespace rlrun::rl {
namespace {

bool has_generated(const Episode& episode) {
  return std::ranges::any_of(episode.turns, &Turn::from_policy);
}

/// Generates the model's next reply for each episode, and appends it to that episode.
Async<> generate_turns(NextTurns next, const std::vector<Episode*>& episodes,
                       const AsyncSampler& sampler, const Weights& weights,
                       std::int64_t max_length) {
  if (!next.requests().empty()) {
    std::vector<Turn> turns = co_await sampler(next.requests(), weights);
    next.append(std::move(turns));
  }
  for (Episode* episode : episodes) {
    if (!episode->turns.back().tokens.empty()) continue;
    if (episode->policy_tokens() == 0)
      throw Error(fmt::format("the prompt alone fills the {} tokens of seq_len", max_length));
    episode->turns.back().version = weights.version;
  }
}

}  // namespace

Async<std::vector<Episode>> Engine::answer_all(const std::vector<Prompt>& prompts,
                                               const Weights& weights, std::uint64_t seed) const {
  const TurnSettings& settings = sources_.at(0);
  const AsyncSampler sampler = client_.open();
  ContextEncoder encoder(settings.system_prompt, *tokenizer_);
  std::vector<Episode> episodes;
  NextTurns next(open_episodes(prompts, episodes), settings, encoder, seed);
  if (!next.requests().empty()) {
    std::vector<Turn> turns = co_await sampler(next.requests(), weights);
    next.append(std::move(turns));
  }
  co_return episodes;
}

Async<Samples> Engine::play_group(const Prompt& prompt, const Weights& weights,
                                  GroupBatcher::Environment environment) const {
  TurnSettings settings = sources_.at(prompt.source);
  settings.priority = prompt.step;
  const AsyncSampler sampler = client_.open();
  ContextEncoder encoder(settings.system_prompt, *tokenizer_);
  const std::int64_t together = client_.batches_by_call ? settings.group_size : 1;
  std::mt19937_64 seeds(prompt.seed);
  std::deque<GroupBatcher> batchers;
  std::vector<Async<std::vector<Episode>>> parts;
  for (std::int64_t first = 0; first < settings.group_size; first += together) {
    GroupBatcher::Generate generate =
        [&, own = std::mt19937_64(seeds())](const std::vector<Episode*>& episodes) mutable {
          return generate_turns({episodes, settings, encoder, own()}, episodes, sampler, weights,
                                settings.max_length);
        };
    parts.push_back(
        batchers.emplace_back(first, together, prompt.seed).run(environment, std::move(generate)));
  }
  std::vector<std::vector<Episode>> played = co_await when_all(std::move(parts));
  Samples samples{prompt};
  for (std::vector<Episode>& some : played)
    std::ranges::move(some, std::back_inserter(samples.episodes));
  if (environment.coroutine != nullptr && std::ranges::none_of(samples.episodes, has_generated)) {
    throw Error("no episode has a turn of the policy; does `play` co_await `dialogue.generate()`?");
  }
  co_return samples;
}

}  // namespace rlrun::rl
