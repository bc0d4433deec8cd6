// `StepRecord` holds the metrics of the current step, which become its line in metrics.jsonl.
#pragma once

#include <rlrun/rl/data.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

struct StepRecord {
  /// Ends a phase of the training step. The time since the previous phase ended is added to the
  /// metric `time_<name>`.
  void end_phase(const std::string& name) {
    const TimePoint now = steady_now();
    metrics["time_" + name] += in_seconds(now - std::exchange(phase_start, now));
  }

  Metrics metrics{};
  double slot_seconds = 0;  ///< The sum of `Turn::slot_seconds` over the step's episodes.
  TimePoint phase_start = steady_now();
  /// Whether the step was abandoned because the run was asked to stop before its batch of rollouts
  /// was complete.
  bool abandoned = false;
};

}  // namespace rlrun::rl
