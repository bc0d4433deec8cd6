// `Trial` connects a run that is one trial of `rlrun tune` to the search's `TrialScheduler`.
#pragma once

#include <rlrun/rl/data.hpp>

#include <optional>
#include <string>

#include "rl/search/trial_scheduler.hpp"

namespace rlrun::rl {

class Trial {
 public:
  static constexpr const char* kVariable = "RLRUN_TRIAL";

  /// Returns this process's trial, or nothing if no search started it.
  static std::optional<Trial> of_this_process();

  [[nodiscard]] std::string name_prefix() const;
  [[nodiscard]] bool has_rung_at(long step) const;
  /// Returns whether the search had already stopped this trial at `step` when this process started.
  /// That happens if the trial is restarted after it was told to stop, but before it could exit.
  [[nodiscard]] bool was_stopped_at(long step) const;
  /// Reports the step's metric to the search, and returns whether the trial continues.
  [[nodiscard]] bool goes_on(long step, bool is_last, const Metrics& metrics) const;

 private:
  Trial(long number, const Actor<TrialScheduler>& scheduler);

  long number_;
  Actor<TrialScheduler> scheduler_;
  SearchState at_start_;
};

}  // namespace rlrun::rl
