// What the tests of training read from a run's folder.
#pragma once

#include <set>

#include "support/running.hpp"

namespace rlrun::test {

inline const std::string kReverseToml =
    variable("TEST_PACK").value_or(SOURCE_DIR) + "/examples/grpo/reverse.toml";
inline const Words kTrain{kRlrun, "train", kReverseToml};
inline const Words kNumbered{test_program("numbered"), SOURCE_DIR "/tests/training/numbered.toml"};

/// Each with `--set` before it.
Words set(const Words& assignments);

/// 0 to `last`.
std::vector<long> steps_to(long last);

/// Waits until the user's cluster has it alive.
int pid_of_actor(const User& user, const std::string& name);

/// Returns whether the process, which must be one of the RL layer, has mapped LibTorch.
bool maps_libtorch(int pid);

/// A run of reverse.toml that is soon over.
inline const Words kShortRun{
    "--set", "max_steps=40", "--set", "warm_up.steps=20", "--set", "orchestrator.batch_size=32"};

/// The final weights of reverse.toml with these settings, on one node. Tests of one build share
/// them.
std::string unbroken_weights(const Words& settings = {});

inline const std::string kSmolLm = "HuggingFaceTB/SmolLM2-135M-Instruct";
/// Runs tests/rl/transformers/references.py.
Outcome ask_transformers(const Words& arguments);
/// The folder of what that script makes. Tests of one build share it.
std::filesystem::path references();

class TrainingRun {
 public:
  explicit TrainingRun(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return folder_ / name;
  }
  [[nodiscard]] std::vector<long> steps() const;
  [[nodiscard]] bool reaches_step(long step) const;
  /// From each line of metrics.jsonl that has it.
  [[nodiscard]] std::vector<double> figures(const std::string& name) const;
  [[nodiscard]] double total(const std::string& name) const;
  [[nodiscard]] std::vector<double> accuracies() const { return figures("eval_accuracy"); }
  /// A line for each event of that kind: "ACTOR on NODE: TEXT".
  [[nodiscard]] std::vector<std::string> events(const std::string& kind) const;
  /// The checksum of the final ones.
  [[nodiscard]] std::string weights() const;
  /// The names in checkpoints/.
  [[nodiscard]] std::set<std::string> checkpoints() const;
  /// Of tests/programs/numbered.cpp: for each step, the groups of the last batch that it had.
  [[nodiscard]] std::map<long, boost::json::array> batches() const;
  /// Counts the turns of the batch log in which the engine took newer weights, and checks that
  /// their versions rise.
  [[nodiscard]] long turns_with_several_versions() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace rlrun::test
