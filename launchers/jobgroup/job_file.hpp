// A SkyPilot job group's YAML file. docs/services.md says what differs.
#pragma once

#include <rlrun/duration.hpp>
#include <rlrun/resources.hpp>

#include <filesystem>
#include <vector>

#include "base/os/environment.hpp"

namespace rlrun::jobgroup {

struct Task {
  std::string name{};
  int nodes = 1;
  Resources resources{};  ///< On each node.
  Environment variables{};
  std::string workdir{}, setup{}, run{};
  int max_restarts = 3;
  bool is_primary = true;
  Duration termination_delay{};  ///< For another: from the end of the last primary task.
};

struct Job {
  std::string name{};
  std::vector<Task> tasks{};
  std::vector<std::string> ignored_keys{};  ///< They choose a cloud's machines.
};

/// Errors name `file` and the line. `overrides` go into every task's variables, and `environment`
/// fills those that the file leaves without a value.
Job parse_job(const std::string& text, const std::string& file, const Environment& overrides,
              const Environment& environment);

/// Where a task's node is named in every task's variables, such as RLRUN_PEER_DATA_SERVER_0.
std::string peer_variable(const Task& task, int index);

}  // namespace rlrun::jobgroup
