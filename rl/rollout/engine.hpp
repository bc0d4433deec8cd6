#pragma once

#include <rlrun/thread_pool.hpp>

#include "rl/rollout/group_batcher.hpp"
#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// Wraps the sampler `blocking` for use in coroutines. `calls` is the most calls that may be in
/// progress at once. The sampler runs on a pool of that many threads, but at most one per core. If
/// `calls` is 1, it runs directly on the caller's thread, since there is no other call to block.
AsyncSampler on_threads(Sampler blocking, std::size_t calls);

/// The inference engine of a rollout actor: a tokenizer, and a sampler that runs the model in this
/// process or asks external servers. It is thread-safe.
class Engine {
 public:
  Engine(TurnSettings settings, std::int64_t group_size, std::unique_ptr<const Tokenizer> tokenizer,
         AsyncSampler sampler)
      : settings_(std::move(settings)),
        group_size_(group_size),
        tokenizer_(std::move(tokenizer)),
        sampler_(std::move(sampler)) {}

  /// Generates one completion for each prompt, as one batch.
  [[nodiscard]] std::vector<Episode> answer_all(const std::vector<Prompt>& prompts,
                                                const Weights& weights, std::uint64_t seed) const;
  /// Runs a group of episodes for one prompt. The arguments must outlive the coroutine.
  Async<Samples> play_group(const Prompt& prompt, const Weights& weights,
                            GroupBatcher::Environment environment) const;
  /// Returns the thread pool that runs the episodes of a blocking environment. The pool is
  /// unbounded: no turn is generated until all episodes of a group have started, so a limit could
  /// deadlock.
  [[nodiscard]] const ThreadPool& episode_threads() const { return episode_threads_; }

 private:
  /// Appends the policy's next turn to each episode.
  Async<> generate_turns(const std::vector<Episode*>& episodes, const Weights& weights,
                         std::uint64_t seed) const;

  TurnSettings settings_;
  std::int64_t group_size_;
  std::unique_ptr<const Tokenizer> tokenizer_;
  AsyncSampler sampler_;
  ThreadPool episode_threads_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace rlrun::rl
