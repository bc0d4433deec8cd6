#pragma once

#include <rlrun/rl/data.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

/// A bar on standard output. A terminal gets it at each step, and a log at each evaluation
/// and twice a minute.
class Progress {
 public:
  Progress(long steps, bool is_supervised) : steps_(steps), is_supervised_(is_supervised) {}

  void show(long step, const Metrics& metrics);
  static void say(const std::string& text);
  /// For the cluster's log.
  static std::string line_for(long step, const Metrics& metrics);

 private:
  long steps_;
  bool is_supervised_;
  std::string held_out_;  ///< The last evaluation.
  TimePoint last_shown_ = steady_now();
};

}  // namespace rlrun::rl
