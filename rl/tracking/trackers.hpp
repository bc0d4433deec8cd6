#pragma once

#include <rlrun/rl/config.hpp>

#include <thread>

#include "rl/python/python_process.hpp"

namespace rlrun::rl {

/// Sends a run's figures and samples to Weights & Biases and MLflow. A Python process of its own
/// follows the run's files, so no step ever waits for a tracker; see python/rlrun/_trackers.
class Trackers {
 public:
  /// `settings` has the run's settings by key, without their secrets.
  Trackers(const Config& config, const std::filesystem::path& folder,
           const std::map<std::string, std::string>& settings);
  Trackers(const Trackers&) = delete;
  /// Gives the trackers that answer a bounded time to take the rest.
  ~Trackers();

 private:
  void ask(const PythonProcess::Call& call);

  std::optional<PythonProcess> helper_;
  std::jthread starter_;
};

}  // namespace rlrun::rl
