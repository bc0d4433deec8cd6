#pragma once

#include <rlrun/thread_pool.hpp>

#include "rl/rollout/group_batcher.hpp"
#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// Wraps a blocking sampler so that coroutines can await it. `calls` is the maximum number of
/// concurrent calls. The sampler runs on a pool of that many threads, capped at the number of
/// cores. If `calls` is 1, it runs on the caller's thread, since there is no other call to block.
AsyncSampler on_threads(Sampler blocking, std::size_t calls);

/// The inference engine of a rollout actor: a tokenizer, and a sampler that runs the model in this
/// process or asks external servers. It is thread-safe.
class Engine {
 public:
  /// `sources` has the settings for each value of `Prompt::source`.
  Engine(std::vector<TurnSettings> sources, std::unique_ptr<const Tokenizer> tokenizer,
         AsyncSampler sampler)
      : sources_(std::move(sources)),
        tokenizer_(std::move(tokenizer)),
        sampler_(std::move(sampler)) {}

  /// Generates one completion for each prompt, as one batch, with the first source's settings.
  [[nodiscard]] std::vector<Episode> answer_all(const std::vector<Prompt>& prompts,
                                                const Weights& weights, std::uint64_t seed) const;
  /// Runs a group of episodes for one prompt. The arguments must outlive the coroutine.
  Async<Samples> play_group(const Prompt& prompt, const Weights& weights,
                            GroupBatcher::Environment environment) const;
  /// Returns the thread pool that runs the episodes of a blocking environment. The pool has no size
  /// limit: generation waits until all episodes for a prompt have started, so a limit could
  /// deadlock.
  [[nodiscard]] const ThreadPool& episode_threads() const { return episode_threads_; }

 private:
  /// Generates the model's next reply for each episode, and appends it to that episode.
  Async<> generate_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
                         const Weights& weights, std::uint64_t seed) const;

  std::vector<TurnSettings> sources_;
  std::unique_ptr<const Tokenizer> tokenizer_;
  AsyncSampler sampler_;
  ThreadPool episode_threads_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace rlrun::rl
