// The prompts whose episodes are being sampled and scored.
#pragma once

#include <rlrun/rl/sampling.hpp>
#include <rlrun/session.hpp>

#include <deque>

namespace rlrun::rl {

struct Job {
  Prompt prompt;
  Work work;
  long last_step = 0;  ///< The last step for which its weights are not too stale.
  int tries = 1;
};

/// What oversampling passes on from one step to the next.
struct Surplus {
  /// Cancels the carried jobs, and forgets all.
  void clear();

  std::deque<Job> carried;
  /// How many more jobs are under way than the steps that have begun need.
  std::int64_t size = 0;
};

/// Moves the job that an oversampling step should settle next to the front. That is one which
/// cannot wait for a later step, or else the first to have its episodes. A stop request ends the
/// wait, and so does `limit`.
void bring_next_forward(std::deque<Job>& jobs, long step, const Session& session, Duration limit);

}  // namespace rlrun::rl
