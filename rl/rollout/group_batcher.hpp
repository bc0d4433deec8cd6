// `GroupBatcher` runs each episode of a group on its own thread, and generates their turns in
// batches.
//
// A batch is made only when every episode waits for a turn or has ended. So a batch's content, and
// with it the floating-point rounding, never depends on timing (R4).
#pragma once

#include <rlrun/rl/rollout.hpp>

#include <condition_variable>
#include <mutex>

namespace rlrun::rl {

class GroupBatcher {
 public:
  /// A function that appends the policy's next turn to each episode.
  using Generate = std::function<void(const std::vector<Episode*>&)>;

  GroupBatcher(std::size_t size, std::uint64_t seed);

  /// Runs `play` for each episode, and returns the episodes. Rethrows the first exception from an
  /// episode or from `generate`.
  std::vector<Episode> run(const std::function<void(Dialogue&)>& play, const Generate& generate) &&;

  /// Blocks an episode's thread until the policy's next turn has been added to it.
  void await_turn(const Dialogue& dialogue);

 private:
  void play_one(Dialogue& dialogue, const std::function<void(Dialogue&)>& play);
  void serve(const Generate& generate);
  void fail(std::exception_ptr error);

  std::vector<Dialogue> dialogues_;
  std::mutex mutex_;
  std::condition_variable all_wait_, served_;
  std::vector<bool> waiting_;
  std::size_t playing_;  ///< The number of episodes that are neither waiting nor finished.
  std::exception_ptr error_;
};

}  // namespace rlrun::rl
