// A reward that an HTTP server gives.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <atomic>

#include "base/clock.hpp"
#include "base/http/http.hpp"

namespace rlrun::rl {

/// In the driver, for a task that has a `command`.
void start_verifier(const Config& config);

/// In the driver, which has the verifier's log. If `fault` is that verifier's, it adds the last
/// exception there.
std::string with_verifiers_exception(const std::string& fault, const Config& config);

class Verifier {
 public:
  static constexpr std::chrono::minutes kPatience{1};

  /// `patience` is for a server that is starting, or being restarted.
  explicit Verifier(TaskConfig task, Duration patience = kPatience, std::string name_prefix = "")
      : task_(std::move(task)), patience_(patience), name_prefix_(std::move(name_prefix)) {}

  /// From any thread.
  double score(const Prompt& prompt, const Episode& episode);

 private:
  http::Response ask(const std::string& body);
  [[nodiscard]] std::string url() const;

  TaskConfig task_;
  Duration patience_;
  std::string name_prefix_;
  /// Of all calls together, or each would wait in its turn for a server that is gone.
  std::atomic<TimePoint> silent_since_ = kNever;
};

}  // namespace rlrun::rl
