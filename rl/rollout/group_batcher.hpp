// A group's episodes, each on a thread of its own, whose turns are generated together.
//
// A batch is made only when every episode waits for a turn or has ended. So what is in a batch, and
// with it the rounding, never depends on timing (R4).
#pragma once

#include <rlrun/rl/rollout.hpp>

#include <condition_variable>
#include <mutex>

namespace rlrun::rl {

class GroupBatcher {
 public:
  /// Adds the policy's turn to each episode.
  using Generate = std::function<void(const std::vector<Episode*>&)>;

  GroupBatcher(std::size_t size, std::uint64_t seed);

  /// Throws what the first episode to fail, or `generate`, threw.
  std::vector<Episode> run(const std::function<void(Dialogue&)>& play, const Generate& generate) &&;

  /// On the episode's thread.
  void await_turn(const Dialogue& dialogue);

 private:
  void play_one(Dialogue& dialogue, const std::function<void(Dialogue&)>& play);
  void serve(const Generate& generate);
  void fail(std::exception_ptr error);

  std::vector<Dialogue> dialogues_;
  std::mutex mutex_;
  std::condition_variable all_wait_, served_;
  std::vector<bool> waiting_;
  std::size_t playing_;  ///< Those that neither wait nor have ended.
  std::exception_ptr error_;
};

}  // namespace rlrun::rl
