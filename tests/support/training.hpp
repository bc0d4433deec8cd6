// What the tests of training read from a run's folder.
#pragma once

#include "support/running.hpp"

namespace rlrun::test {

inline const std::string kReverseToml = SOURCE_DIR "/examples/grpo/reverse.toml";

class TrainingRun {
 public:
  explicit TrainingRun(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<long> steps() const;
  [[nodiscard]] bool reaches_step(long step) const;
  [[nodiscard]] std::vector<double> accuracies() const;
  /// A line for each event of that kind: "ACTOR on NODE: TEXT".
  [[nodiscard]] std::vector<std::string> events(const std::string& kind) const;
  [[nodiscard]] std::string weights() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace rlrun::test
