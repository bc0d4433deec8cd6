#include "rl/search/search_state.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <tuple>

namespace rlrun::rl {
namespace {

double merit_of(const Result& result, bool maximize) {
  if (!result.value) return -std::numeric_limits<double>::infinity();
  return maximize ? *result.value : -*result.value;
}

}  // namespace

std::vector<long> rungs_for(long steps, long divisor, long count) {
  std::vector<long> rungs;
  for (long step = steps; --count > 0 && step > 1;) {
    step = std::max(step / divisor, 1L);
    rungs.insert(rungs.begin(), step);
  }
  return rungs;
}

bool SearchState::add(Result result) {
  if (result.value && !std::isfinite(*result.value)) result.value.reset();
  long count = 1;
  long rank = 0;
  for (const Result& other : results) {
    if (other.step != result.step) continue;
    if (other.trial == result.trial) return other.goes_on;
    ++count;
    rank += merit_of(other, maximize) >= merit_of(result, maximize) ? 1 : 0;
  }
  result.goes_on = !result.is_last && result.value && rank < std::max(1L, count / divisor);
  results.push_back(result);
  return result.goes_on;
}

void SearchState::add_crash(long trial) {
  if (is_over(trial)) return;
  const Result* latest = latest_of(trial);
  const long reached = latest != nullptr ? latest->step : 0;
  const auto next = std::ranges::upper_bound(rungs, reached);
  add({trial, next != rungs.end() ? *next : reached + 1});
}

const Result* SearchState::latest_of(long trial) const {
  const auto found = std::find_if(results.rbegin(), results.rend(),
                                  [&](const Result& each) { return each.trial == trial; });
  return found != results.rend() ? &*found : nullptr;
}

bool SearchState::is_over(long trial) const {
  const Result* latest = latest_of(trial);
  return latest != nullptr && !latest->goes_on;
}

std::vector<Result> SearchState::ranking() const {
  std::vector<Result> ranked;
  for (long trial = 0; trial < std::ssize(trials); ++trial) {
    if (const Result* latest = latest_of(trial)) ranked.push_back(*latest);
  }
  std::ranges::stable_sort(ranked, std::greater{}, [&](const Result& each) {
    return std::tuple(each.value.has_value(), each.is_last, each.is_last ? 0 : each.step,
                      merit_of(each, maximize));
  });
  return ranked;
}

}  // namespace rlrun::rl
