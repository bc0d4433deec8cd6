#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

#include "base/clock.hpp"

namespace rlrun::rl {

/// A progress bar on standard output. On a terminal it is redrawn at each step. If the output is
/// redirected, it is printed at each evaluation and twice a minute.
class Progress {
 public:
  Progress(long steps, bool is_supervised) : steps_(steps), is_supervised_(is_supervised) {}

  void show(long step, const Metrics& metrics);
  static void say(const std::string& text);
  /// Returns a one-line summary of the step for the cluster's log.
  static std::string line_for(long step, const Metrics& metrics);

 private:
  /// Returns the progress bar's text for the fraction of episodes that were truncated and the
  /// fraction of prompts that were dropped. Each is shown only if it is 10% or more. The first time
  /// that one is shown, an explanation is printed too.
  std::string large_shares(long step, const Metrics& metrics);

  long steps_;
  bool is_supervised_;
  std::string held_out_;  ///< The latest evaluation result and its step, as progress bar text.
  std::set<std::string> explained_;  ///< The metrics already explained to the user.
  TimePoint last_shown_ = steady_now();
};

}  // namespace rlrun::rl
