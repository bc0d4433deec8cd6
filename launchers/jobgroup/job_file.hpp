// Parses a SkyPilot job group's YAML file. docs/job-groups.md says what differs from SkyPilot.
#pragma once

#include <rlrun/duration.hpp>
#include <rlrun/resources.hpp>

#include <filesystem>
#include <vector>

#include "base/os/environment.hpp"

namespace rlrun::jobgroup {

inline constexpr std::size_t kMaxJobFileBytes = std::size_t{1} << 20U;

/// One task of a job group: a shell command that runs on one or more nodes.
struct Task {
  std::string name{};
  int nodes = 1;
  Resources resources{};  ///< The resources that the task requests on each of its nodes.
  Environment variables{};
  std::string workdir{}, setup{}, run{};
  std::string git_url{}, git_ref{};  ///< The repository that is cloned in place of a `workdir`.
  std::vector<std::pair<std::string, std::string>> mounts{};  ///< Each source, and its target.
  std::vector<std::pair<int, int>> ports{};  ///< The first and the last port of each range.
  int max_restarts = 3;
  bool is_primary = true;
  /// How long a non-primary task may run on after the last primary task has ended.
  Duration termination_delay{};
};

/// A job group: tasks that start together.
struct Job {
  std::string name{};
  std::vector<Task> tasks{};
  std::vector<std::string> warnings{};  ///< About the keys that are ignored.
};

/// Parses a job group's YAML. Errors name `file` and the line. The environment variables in
/// `overrides` are set for every task. A variable that the file declares without a value takes its
/// value from `environment`.
Job parse_job(const std::string& text, const std::string& file, const Environment& overrides,
              const Environment& environment);

/// Returns the name of the variable, such as RLRUN_PEER_DATA_SERVER_0, that gives every task the
/// address of this task's node `index`.
std::string peer_variable(const Task& task, int index);
/// Returns that name without the index.
std::string peer_prefix(const Task& task);

}  // namespace rlrun::jobgroup
