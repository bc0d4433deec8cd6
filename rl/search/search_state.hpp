// A hyperparameter search's trials and results, and the rule for stopping trials early:
// asynchronous successive halving (ASHA). It does no I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

/// One trial's hyperparameters: the value of each searched key, as `--set` takes it.
using Choice = std::map<std::string, std::string>;

/// A trial's metric at one step, and the decision whether the trial continues.
struct Result {
  long trial = 0;
  long step = 0;
  /// The metric. It is empty after a crash or if it is not finite. An empty value ranks worst.
  std::optional<double> value{};
  bool is_last = false;  ///< Whether the trial has done all its steps.
  bool goes_on = false;
};

/// Returns the training steps of the rungs of ASHA (asynchronous successive halving), at which
/// trials may be stopped. The last of the `count` rungs is left out, since trials end there anyway.
/// There are fewer rungs if `steps` is too small for all of them.
std::vector<long> rungs_for(long steps, long divisor, long count);

/// The trials of a search, their results so far, and the rule that ranks them.
struct SearchState {
  /// Records a result, and returns whether the trial continues. To continue, its result must be
  /// among the best 1/`divisor` of the results at its rung so far; the earlier result wins a tie. A
  /// result that is reported again gets the same answer.
  bool add(Result result);
  /// Records a crash as the worst result at the trial's next rung, unless the trial is over.
  void add_crash(long trial);

  [[nodiscard]] const Result* latest_of(long trial) const;
  [[nodiscard]] bool is_over(long trial) const;
  /// Returns each trial's latest result, best first. Finished trials come first, then the others by
  /// how many steps they ran, and the metric breaks ties. Results without a value come last.
  [[nodiscard]] std::vector<Result> ranking() const;

  std::string metric{};
  bool maximize = true;
  std::vector<long> rungs{};
  long divisor = 4;
  std::vector<Choice> trials{};
  std::vector<Result> results{};  ///< The results, in order of arrival.
};

}  // namespace rlrun::rl
