#pragma once

#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// A bar on standard output. A terminal gets it at each step, and a log at each evaluation.
class Progress {
 public:
  explicit Progress(long steps) : steps_(steps) {}

  void show(long step, const Metrics& metrics);
  static void say(const std::string& text);

 private:
  long steps_;
  double accuracy_ = 0;
};

}  // namespace rlrun::rl
