#include "support/training.hpp"

#include <fmt/format.h>

#include "base/files.hpp"

namespace rlrun::test {

std::vector<long> TrainingRun::steps() const {
  std::vector<long> steps;
  for (const auto& line : read_json_lines(folder_ / "metrics.jsonl")) {
    steps.push_back(line.at("step").as_int64());
  }
  return steps;
}

bool TrainingRun::reaches_step(long step) const {
  return eventually([&] { return std::ssize(steps()) > step; }, 2 * kPatience);
}

std::vector<double> TrainingRun::accuracies() const {
  std::vector<double> accuracies;
  for (const auto& line : read_json_lines(folder_ / "metrics.jsonl")) {
    if (const auto* accuracy = line.as_object().if_contains("eval_accuracy")) {
      accuracies.push_back(accuracy->to_number<double>());
    }
  }
  return accuracies;
}

std::vector<std::string> TrainingRun::events(const std::string& kind) const {
  std::vector<std::string> events;
  for (const auto& line : read_json_lines(folder_ / "events.jsonl")) {
    const auto text = [&](const char* key) { return std::string(line.at(key).as_string()); };
    if (text("kind") == kind) {
      events.push_back(fmt::format("{} on {}: {}", text("actor"), text("node"), text("text")));
    }
  }
  return events;
}

std::string TrainingRun::weights() const { return read_file(folder_ / "final/model.safetensors"); }

}  // namespace rlrun::test
