// `GroupBatcher` plays the episodes of a group side by side, and generates their turns in batches.
//
// A batch is made only when every episode waits for a turn or has ended. So a batch's content, and
// with it the floating-point rounding, never depends on timing (guarantee R4).
#pragma once

#include <rlrun/promise.hpp>
#include <rlrun/rl/rollout.hpp>
#include <rlrun/thread_pool.hpp>

#include <condition_variable>
#include <mutex>

namespace rlrun::rl {

class GroupBatcher {
 public:
  /// A coroutine that appends the policy's next turn to each episode.
  using Generate = std::function<Async<>(const std::vector<Episode*>&)>;
  /// What plays an episode: a coroutine, or else a blocking function and the threads for it.
  struct Environment {
    const detail::AsyncPlay* coroutine = nullptr;
    const detail::Play* blocking = nullptr;
    const ThreadPool* threads = nullptr;
  };

  GroupBatcher(std::size_t size, std::uint64_t seed)
      : seed_(seed), episodes_(size), waiting_(size), playing_(size) {}

  /// Plays the episodes once, and returns them. The first exception from an episode or from
  /// `generate` cancels the others, and is rethrown.
  Async<std::vector<Episode>> run(const Environment& environment, const Generate& generate);

  /// These two wait until the policy's next turn has been added to the episode.
  Async<> await_turn(const Episode& episode);
  void block_for_turn(const Episode& episode, const std::stop_token& stop);

 private:
  Async<> play(std::size_t index, const Environment& environment);
  Async<> serve(const Generate& generate);
  /// Records that an episode waits for a turn or has ended. It needs `mutex_`.
  void pause(const Episode& episode, bool waits);

  std::uint64_t seed_;
  std::vector<Episode> episodes_;
  std::mutex mutex_;
  std::vector<bool> waiting_;
  std::size_t playing_;  ///< The number of episodes that are neither waiting nor finished.
  Promise<> all_paused_;
  // These two announce a batch's turns, to coroutines and to threads.
  Promise<> served_;
  std::condition_variable_any served_threads_;
};

}  // namespace rlrun::rl
