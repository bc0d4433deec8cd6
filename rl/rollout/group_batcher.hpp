// `GroupBatcher` runs some episodes of a group concurrently, and generates their turns together.
//
// A batch is generated only when each of them has either asked for the policy's next turn or ended,
// so its content never depends on timing. An engine with continuous batching needs none of that:
// each episode then has a batcher of its own, and waits for no other.
#pragma once

#include <rlrun/promise.hpp>
#include <rlrun/rl/rollout.hpp>
#include <rlrun/thread_pool.hpp>

#include <condition_variable>
#include <mutex>

namespace rlrun::rl {

class GroupBatcher {
 public:
  /// A coroutine that generates the model's next reply for each episode, and appends it.
  using Generate = std::function<Async<>(const std::vector<Episode*>&)>;
  /// The environment code that runs an episode: either a coroutine, or a blocking function and a
  /// thread pool to run it on.
  struct Environment {
    const detail::AsyncPlay* coroutine = nullptr;
    const detail::Play* blocking = nullptr;
    const ThreadPool* threads = nullptr;
  };

  /// Takes `size` episodes from the index `first` on, of the group with this seed.
  GroupBatcher(std::size_t first, std::size_t size, std::uint64_t seed)
      : first_(first), seed_(seed), episodes_(size), waiting_(size), playing_(size) {}

  /// Runs all episodes to their end, and returns them. Call it only once. The first exception from
  /// an episode or from `generate` cancels the remaining episodes, and is rethrown.
  Async<std::vector<Episode>> run(Environment environment, Generate generate);

  /// Both functions wait until the model's next reply has been appended to `episode`. `await_turn`
  /// suspends the calling coroutine, and `block_for_turn` blocks the calling thread.
  Async<> await_turn(const Episode& episode);
  void block_for_turn(const Episode& episode, const std::stop_token& stop);

 private:
  Async<> play(std::size_t index, const Environment& environment);
  Async<> serve(const Generate& generate);
  /// Records that an episode is now waiting for the model's next reply or, if `waits` is false,
  /// that it has ended. The caller must hold `mutex_`.
  void pause(const Episode& episode, bool waits);

  std::size_t first_;
  std::uint64_t seed_;
  std::vector<Episode> episodes_;
  std::mutex mutex_;
  std::vector<bool> waiting_;
  /// The number of unfinished episodes that are not waiting for the model to generate a reply.
  std::size_t playing_;
  Promise<> all_paused_;
  // Once the model has generated a batch of replies, `served_` wakes the episodes that run as
  // coroutines, and `served_threads_` wakes the episodes that run on threads.
  Promise<> served_;
  std::condition_variable_any served_threads_;
};

}  // namespace rlrun::rl
