// Reads a run's batch log. docs/samples.md has its format.
#pragma once

#include <filesystem>
#include <functional>

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

struct BatchFileName {
  bool is_evaluation = false;
  long step = 0;
  bool is_thinned = false;
  std::filesystem::path path{};
};

/// Returns the files of the run in `folder`, by step, with a step's evaluation after its batch.
std::vector<BatchFileName> batch_files_of(const std::filesystem::path& folder);

/// Calls `take` with each group whose prompt id begins with `prompt_id`, until it returns false. A
/// line that is not a group is skipped, and so is a file that the run has just removed. Throws
/// for a line of more than 256 MiB.
void read_groups(const BatchFileName& file, const std::string& prompt_id,
                 const std::function<bool(json::object&)>& take);

/// Returns an episode's reward, which is NaN if it was not a finite number.
double reward_of(const json::value& episode);

}  // namespace rlrun::cli
