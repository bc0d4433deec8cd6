// A run as one trial of `rlrun tune`.
#pragma once

#include <rlrun/rl/data.hpp>

#include <optional>
#include <string>

#include "rl/search/trial_scheduler.hpp"

namespace rlrun::rl {

class Trial {
 public:
  static constexpr const char* kVariable = "RLRUN_TRIAL";

  /// Nothing, unless a search has started it.
  static std::optional<Trial> of_this_process();

  [[nodiscard]] std::string name_prefix() const;
  [[nodiscard]] bool has_rung_at(long step) const;
  /// It was stopped at that step, and then restarted before it could end.
  [[nodiscard]] bool was_stopped_at(long step) const;
  /// Reports the step's figure to the search.
  [[nodiscard]] bool goes_on(long step, bool is_last, const Metrics& metrics) const;

 private:
  Trial(long number, const Actor<TrialScheduler>& scheduler);

  long number_;
  Actor<TrialScheduler> scheduler_;
  SearchState at_start_;
};

}  // namespace rlrun::rl
