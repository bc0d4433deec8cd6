// Generates rl.sh, the Slurm batch script of `rlrun submit`.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "rl/config/job.hpp"

namespace rlrun::rl {

/// Everything that a batch script is generated from.
struct Submission {
  JobConfig job;
  std::filesystem::path project_dir{};  ///< `project_dir` and `output_dir` are absolute paths.
  std::filesystem::path output_dir{};
  /// The arguments of rlrun, such as `train` and its config files.
  std::vector<std::string> command{};
  bool has_kinds_of_nodes = false;  ///< Whether training and inference have separate nodes.
  std::int64_t array_size = 1;
  /// The folders that the settings name. A container needs them.
  std::set<std::filesystem::path> used_paths{};

  [[nodiscard]] std::filesystem::path log_for(const std::string& job_id) const;
};

/// The node labels that separate training nodes from inference nodes.
inline constexpr const char* kTrainLabel = "kind=train";
inline constexpr const char* kInferLabel = "kind=infer";

std::string batch_script(const Submission& submission);

/// Renders the batch script from the user's Jinja2 template in `file`.
std::string batch_script(const Submission& submission, const std::filesystem::path& file);

}  // namespace rlrun::rl
