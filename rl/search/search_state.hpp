// What a search has tried and found, and the rule by which it stops trials. No I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

/// By key, each value as `--set` takes it.
using Choice = std::map<std::string, std::string>;

struct Result {
  long trial = 0;
  long step = 0;
  /// Nothing is the worst: a crash, or a figure that is not finite.
  std::optional<double> value{};
  bool is_last = false;  ///< The trial has done all its steps.
  bool goes_on = false;
};

/// ASHA's, without the last, where trials end anyway. Short runs have fewer than `count`.
std::vector<long> rungs_for(long steps, long divisor, long count);

struct SearchState {
  /// Whether the trial goes on: it must be among the best 1/`divisor` of its rung so far, where the
  /// earlier of two equal results is the better. A result that comes again gets the same answer.
  bool add(Result result);
  /// It counts as the worst at the rung that the trial was on its way to.
  void add_crash(long trial);

  [[nodiscard]] const Result* latest_of(long trial) const;
  [[nodiscard]] bool is_over(long trial) const;
  /// Each trial's latest result, the best first: those that finished, then those that got furthest.
  [[nodiscard]] std::vector<Result> ranking() const;

  std::string metric{};
  bool maximize = true;
  std::vector<long> rungs{};
  long divisor = 4;
  std::vector<Choice> trials{};
  std::vector<Result> results{};  ///< In the order in which they came.
};

}  // namespace rlrun::rl
