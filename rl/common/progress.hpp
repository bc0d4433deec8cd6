#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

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
  /// For the bar. The first time that one is large, it also says what that means.
  std::string large_shares(long step, const Metrics& metrics);

  long steps_;
  bool is_supervised_;
  std::string held_out_;             ///< The last evaluation.
  std::set<std::string> explained_;  ///< The shares that have been large.
  TimePoint last_shown_ = steady_now();
};

}  // namespace rlrun::rl
