// Measures who waits for whom in a run, so that the user knows which role to give more.
#pragma once

#include <rlrun/rl/sampling.hpp>

#include <mutex>

#include "base/clock.hpp"

namespace rlrun::rl {

/// Seconds of a stretch of steps.
struct IdleTimes {
  double all = 0;
  double trainers = 0;  ///< The trainers wait for a batch.
  double engines = 0;   ///< No rollout call is pending.
  double scoring = 0;   ///< No rollout call is pending, but a reward's or a reference's is.
};

/// Returns the sentence with which a run sums up these times. `slots_in_use` is the mean share of
/// the engines' slots that were in use, or 0 if that is unknown.
std::string advice_for(const IdleTimes& times, double slots_in_use);

class IdleMeter {
 public:
  /// Counts a prompt's calls as pending until each has ended, and returns them.
  Work watch(Work work) const;
  /// Returns the times since the last call, with `trainers` as given.
  IdleTimes lap(double trainers) const;

 private:
  /// The callbacks of pending calls share this, and may outlive the meter.
  struct Shared {
    void change(int rollouts_by, int scorings_by);

    std::mutex mutex;
    int rollouts = 0;
    int scorings = 0;
    TimePoint since = steady_now();
    IdleTimes times;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace rlrun::rl
