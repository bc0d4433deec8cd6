// Runs Slurm's commands for processes in a container, whose image has none. Requests and answers
// are files in a private folder of RLRUN_HOME, since the asker may be on another node.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/os/environment.hpp"

namespace rlrun::slurm {

/// The side outside the container. It owns the folder.
class Relay {
 public:
  static constexpr std::chrono::milliseconds kInterval{200};

  /// Sets the variable in `tasks` through which they find the relay.
  Relay(std::filesystem::path folder, Environment& tasks);
  Relay(const Relay&) = delete;
  ~Relay();

  /// Runs the commands that have been asked for. Call it every `kInterval`.
  void serve() const;

 private:
  std::filesystem::path folder_;
};

/// Runs one of Slurm's commands, here or through a relay, and returns its output. Throws if it
/// fails.
std::string ask_controller(const std::vector<std::string>& arguments);

}  // namespace rlrun::slurm
