#include "rl/search/space.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <set>

#include "base/text.hpp"
#include "rl/config/job.hpp"
#include "rl/config/secrets.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kMaxTrials = 10'000;
const std::string kRanges = "search.ranges.";

/// The search space of one hyperparameter: either a list of values or an interval.
struct Range {
  /// Returns the value at a relative position in the interval: 0 is its low end, and 1 its high
  /// end.
  [[nodiscard]] std::string at(double share) const {
    const double value = log ? low * std::pow(high / low, share) : std::lerp(low, high, share);
    if (is_whole) return std::to_string(std::llround(value));
    // Round to four digits, so that the value is easy to read and does not depend on the platform's
    // maths library.
    const double rounded = parse_number<double>(fmt::format("{:.4g}", value)).value_or(value);
    return fmt::format("{}", std::clamp(rounded, low, high));
  }

  [[nodiscard]] std::string draw(std::mt19937_64& random) const {
    if (!values.empty()) return values[random() % values.size()];
    if (is_whole && !log) {
      return std::to_string(std::llround(low) +
                            static_cast<std::int64_t>(random() % (std::llround(high - low) + 1)));
    }
    return at(std::ldexp(static_cast<double>(random()), -64));
  }

  [[nodiscard]] std::vector<std::string> points() const {
    std::vector<std::string> all = values;
    for (std::int64_t point = 0; values.empty() && point < count; ++point) {
      const std::string value = at(static_cast<double>(point) / static_cast<double>(count - 1));
      if (all.empty() || all.back() != value) all.push_back(value);
    }
    return all;
  }

  std::vector<std::string> values{};
  double low = 0;
  double high = 0;
  bool is_whole = false;
  bool log = false;
  std::int64_t count = 3;
};

Range read_interval(Settings& settings, const std::string& table) {
  constexpr double kWidest = 1e15;
  Range range{.is_whole = true};
  for (const auto& [name, end] : {std::pair(".min", &range.low), std::pair(".max", &range.high)}) {
    if (!settings.has(table + name)) settings.reject(table + name, "is missing");
    settings.read(table + name, *end, -kWidest, kWidest);
    range.is_whole &=
        parse_number<std::int64_t>(settings.read_literals(table + name).at(0)).has_value();
  }
  settings.read(table + ".log", range.log);
  settings.read(table + ".count", range.count, 2, kMaxTrials);
  if (range.low > range.high) settings.reject(table + ".min", "is above max");
  if (range.log && range.low <= 0) settings.reject(table + ".min", "must be above 0 with log");
  return range;
}

std::map<std::string, Range> read_ranges(Settings& settings, SearchMethod method) {
  std::map<std::string, Range> ranges;
  for (const std::string& key : settings.keys_at("search.ranges")) {
    if (!key.starts_with(kRanges)) settings.reject(key, "must be a table");
    const std::string table = key.substr(0, key.rfind('.'));
    const bool is_interval =
        table.starts_with(kRanges) &&
        std::set<std::string>{".min", ".max", ".log", ".count"}.contains(key.substr(table.size()));
    const std::string searched = (is_interval ? table : key).substr(kRanges.size());
    ranges[searched] =
        is_interval ? read_interval(settings, table) : Range{settings.read_literals(key)};
    if (!is_interval && ranges[searched].values.empty()) settings.reject(key, "has no value");
    if (searched == "output_dir" || is_at(searched, "search") || is_of_job(searched)) {
      settings.reject(key, "cannot differ between trials");
    }
    if (searched == "max_steps" && method == SearchMethod::asha) {
      settings.reject(key, "cannot be searched by ASHA, whose rungs follow from it");
    }
  }
  if (ranges.empty()) {
    settings.reject("search.ranges",
                    R"(is needed, with such as "trainer.optim.lr" = [1e-4, 1e-3])");
  }
  return ranges;
}

std::vector<Choice> grid_of(const Settings& settings, const std::map<std::string, Range>& ranges) {
  std::vector<Choice> trials(1);
  for (const auto& [key, range] : ranges) {
    const std::vector<std::string> points = range.points();
    if (std::ssize(trials) * std::ssize(points) > kMaxTrials) {
      settings.reject("search.ranges",
                      fmt::format("make a grid of more than {} trials", kMaxTrials));
    }
    for (const Choice& partial : std::exchange(trials, {})) {
      for (const std::string& value : points) trials.emplace_back(partial)[key] = value;
    }
  }
  return trials;
}

}  // namespace

Search read_search(Settings& settings, const std::string& usual_metric) {
  Search search{.metric = usual_metric};
  settings.read("search.method", search.method, {"asha", "random", "grid"});
  settings.read("search.metric", search.metric);
  search.maximize = !search.metric.ends_with("loss");
  settings.read("search.goal", search.maximize, {"min", "max"});
  settings.read("search.concurrency", search.concurrency, 0, kMaxTrials);
  settings.read("search.max_restarts", search.max_restarts, 0, 1000);
  read_with_secrets(settings, "search.command", search.command);
  if (search.method == SearchMethod::asha) {
    settings.read("search.divisor", search.divisor, 2, 1000);
    settings.read("search.rungs", search.rungs, 1, 64);
  }
  const auto ranges = read_ranges(settings, search.method);
  if (search.method == SearchMethod::grid) {
    search.trials = grid_of(settings, ranges);
    return search;
  }
  std::int64_t count = 16;
  std::int64_t seed = 0;
  settings.read("search.trials", count, 1, kMaxTrials);
  settings.read("search.seed", seed, 0, std::numeric_limits<std::int64_t>::max());
  std::mt19937_64 random(seed);
  search.trials.resize(count);
  for (Choice& trial : search.trials) {
    for (const auto& [key, range] : ranges) trial[key] = range.draw(random);
  }
  return search;
}

}  // namespace rlrun::rl
