#pragma once

#include <rlrun/rl/data.hpp>

#include <numeric>

namespace rlrun::rl {

inline double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The running mean of each of several named figures.
class Means {
 public:
  void add(const std::string& name, double value) {
    auto& [sum, count] = sums_[name];
    sum += value;
    ++count;
  }

  /// Adds what every report says about episodes: their lengths, and their own figures.
  void add(const std::string& prefix, const Episode& episode) {
    add(prefix + "truncated_share", episode.truncated ? 1 : 0);
    add(prefix + "completion_tokens", static_cast<double>(episode.policy_tokens()));
    double turns = 0;
    double others = 0;
    for (const Turn& turn : episode.turns) {
      turns += turn.from_policy ? 1 : 0;
      others += turn.from_policy ? 0 : static_cast<double>(turn.tokens.size());
    }
    add(prefix + "turns", turns);
    add(prefix + "prompt_tokens", others);
    for (const auto& [name, value] : episode.figures) add(prefix + name, value);
  }

  [[nodiscard]] Metrics result() const {
    Metrics means;
    for (const auto& [name, total] : sums_) means[name] = total.first / total.second;
    return means;
  }

 private:
  std::map<std::string, std::pair<double, double>> sums_;
};

}  // namespace rlrun::rl
