#pragma once

#include <rlrun/thread_pool.hpp>

#include "rl/rollout/group_batcher.hpp"
#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// The inference engine of a rollout actor: a tokenizer, and a client of the model in this
/// process or of external servers. It is thread-safe.
class Engine {
 public:
  /// `sources` has the settings for each value of `Prompt::source`.
  Engine(std::vector<TurnSettings> sources, std::unique_ptr<const Tokenizer> tokenizer,
         EngineClient client)
      : sources_(std::move(sources)),
        tokenizer_(std::move(tokenizer)),
        client_(std::move(client)) {}

  /// Generates one completion for each prompt, as one batch, with the first source's settings.
  /// The arguments must outlive the coroutine.
  Async<std::vector<Episode>> answer_all(const std::vector<Prompt>& prompts, const Weights& weights,
                                         std::uint64_t seed) const;
  /// Runs a group of episodes for one prompt. The arguments must outlive the coroutine.
  Async<Samples> play_group(const Prompt& prompt, const Weights& weights,
                            GroupBatcher::Environment environment) const;
  /// Returns the thread pool that runs the episodes of a blocking environment. The pool has no size
  /// limit: an episode may wait for the others of its group, so a limit could deadlock.
  [[nodiscard]] const ThreadPool& episode_threads() const { return episode_threads_; }

 private:
  std::vector<TurnSettings> sources_;
  std::unique_ptr<const Tokenizer> tokenizer_;
  EngineClient client_;
  ThreadPool episode_threads_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace rlrun::rl
