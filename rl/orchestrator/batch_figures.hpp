#pragma once

#include <rlrun/rl/config.hpp>

#include "rl/common/means.hpp"

namespace rlrun::rl {

/// The figures of a step's scored episodes, including those of groups that are then dropped.
class BatchFigures {
 public:
  explicit BatchFigures(const Config& config);

  [[nodiscard]] bool has_several_environments() const { return !prefixes_.empty(); }
  void add(const Experience& group);
  /// `seconds` is the time since the step's sampling began.
  [[nodiscard]] Metrics result(double seconds) const;
  [[nodiscard]] double slot_seconds() const { return slot_seconds_; }

 private:
  /// The prefix of each environment's own figures. There are none if a run has one environment.
  std::vector<std::string> prefixes_;
  Means means_;
  double tokens_ = 0;
  double longest_ = 0;
  double slot_seconds_ = 0;
  double surprise_ = 0;  ///< The sum of the sampled tokens' negative log-probabilities.
};

}  // namespace rlrun::rl
