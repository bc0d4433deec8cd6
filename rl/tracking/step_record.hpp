// `StepRecord` holds the metrics of the current step, which become its line in metrics.jsonl.
#pragma once

#include <rlrun/rl/data.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

struct StepRecord {
  /// Adds the time since the previous phase ended to the metric `time_<name>`.
  void end_phase(const std::string& name) {
    const TimePoint now = steady_now();
    metrics["time_" + name] += in_seconds(now - std::exchange(phase_start, now));
  }

  Metrics metrics{};
  TimePoint phase_start = steady_now();
  bool abandoned = false;  ///< Whether a stop request came before the batch was complete.
};

}  // namespace rlrun::rl
