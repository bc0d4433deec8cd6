// A hyperparameter search's trials and results, and the rule for stopping trials early:
// asynchronous successive halving (ASHA). It does no I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

/// One trial's hyperparameters, as a map from config key to value in command-line (`--set`) syntax.
using Choice = std::map<std::string, std::string>;

/// A trial's metric at one step, and the decision whether the trial continues.
struct Result {
  long trial = 0;
  long step = 0;
  /// The value of the search's metric. It is empty if the trial crashed or the value was not
  /// finite, and then ranks below every other result.
  std::optional<double> value{};
  bool is_last = false;  ///< Whether the trial has done all its steps.
  bool goes_on = false;
};

/// Returns the training steps at which ASHA (asynchronous successive halving) may stop trials
/// early, called rungs. The result omits the last of the `count` rungs, where trials end anyway. It
/// omits more if `steps` is too small to fit them all.
std::vector<long> rungs_for(long steps, long divisor, long count);

/// The trials of a search, their results so far, and the rule that ranks them.
struct SearchState {
  /// Records a trial's result, and returns whether the trial continues. It continues if the result
  /// is in the top 1/`divisor` of those reported so far at the same ASHA rung; earlier results win
  /// ties. Reporting a result again returns the same decision.
  bool add(Result result);
  /// Records that a trial crashed, by giving it the worst possible result at its next ASHA rung
  /// (early-stopping step). It does nothing if the trial has already ended.
  void add_crash(long trial);

  [[nodiscard]] const Result* latest_of(long trial) const;
  [[nodiscard]] bool is_over(long trial) const;
  /// Returns each trial's latest result, best first. Finished trials rank first, then the rest by
  /// number of steps run; the metric breaks ties. Trials with no valid metric rank last.
  [[nodiscard]] std::vector<Result> ranking() const;

  std::string metric{};
  bool maximize = true;
  std::vector<long> rungs{};
  long divisor = 4;
  std::vector<Choice> trials{};
  std::vector<Result> results{};  ///< The results, in order of arrival.
};

}  // namespace rlrun::rl
