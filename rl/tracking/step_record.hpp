// The figures of the step under way, which become its line in metrics.jsonl.
#pragma once

#include <rlrun/rl/data.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

struct StepRecord {
  /// Notes the time since the previous phase ended.
  void end_phase(const std::string& name) {
    const TimePoint now = steady_now();
    metrics["time_" + name] += in_seconds(now - std::exchange(phase_start, now));
  }

  Metrics metrics{};
  TimePoint phase_start = steady_now();
  bool abandoned = false;  ///< A stop came before its batch was whole.
};

}  // namespace rlrun::rl
