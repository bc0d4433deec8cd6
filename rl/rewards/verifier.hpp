// Rewards from a verifier, which is an HTTP server that scores episodes.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <atomic>

#include "base/clock.hpp"
#include "base/http/http.hpp"

namespace rlrun::rl {

/// Starts the verifier by running `command` as a supervised service. The driver calls this.
void start_verifier(const std::vector<std::string>& command, std::int64_t max_restarts,
                    const std::string& name_prefix);

/// Returns the log of the verifier that the run starts, or an empty path if it starts none.
std::filesystem::path verifier_log(const TaskConfig& task, const std::filesystem::path& output_dir,
                                   const std::string& name_prefix);

/// Returns the error message `fault`, with the last Python exception from the verifier's log
/// appended if the verifier caused the error. Only the driver can call this, since the log file is
/// on the driver's node.
std::string with_verifiers_exception(const std::string& fault, const std::filesystem::path& log);

/// The HTTP client of a verifier.
class Verifier {
 public:
  static constexpr std::chrono::minutes kPatience{1};

  /// `patience` is how long to wait for a server that is starting or restarting.
  explicit Verifier(TaskConfig task, Duration patience = kPatience, std::string name_prefix = "")
      : task_(std::move(task)), patience_(patience), name_prefix_(std::move(name_prefix)) {}

  /// Returns the server's reward for the episode. It is thread-safe.
  double score(const Prompt& prompt, const Episode& episode);

 private:
  http::Response ask(const std::string& body);
  [[nodiscard]] std::string url() const;

  TaskConfig task_;
  Duration patience_;
  std::string name_prefix_;
  /// The time since which the server has been unreachable. It is shared by all calls, so that they
  /// do not each wait the full `patience_` for a server that is gone.
  std::atomic<TimePoint> silent_since_ = kNever;
};

}  // namespace rlrun::rl
