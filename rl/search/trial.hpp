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

  /// Returns the trial that this process runs, or nothing if `rlrun tune` did not start it.
  static std::optional<Trial> of_this_process();

  [[nodiscard]] std::string name_prefix() const;
  [[nodiscard]] bool has_rung_at(long step) const;
  /// Returns whether the hyperparameter search had already decided, before this process started, to
  /// stop this trial at `step`. That happens if a stopped trial is restarted before it can exit.
  [[nodiscard]] bool was_stopped_at(long step) const;
  /// Reports the step's metric to the hyperparameter search, and returns whether to keep training.
  [[nodiscard]] bool goes_on(long step, bool is_last, const Metrics& metrics) const;

 private:
  Trial(long number, const Actor<TrialScheduler>& scheduler);

  long number_;
  Actor<TrialScheduler> scheduler_;
  SearchState at_start_;
};

}  // namespace rlrun::rl
