// The text of rl.sh.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "rl/config/job.hpp"

namespace rlrun::rl {

struct Submission {
  Job job;
  std::filesystem::path project_dir{};  ///< These two are absolute.
  std::filesystem::path output_dir{};
  std::vector<std::string> command{};  ///< Of rlrun, such as `train` and its files.
  bool has_kinds_of_nodes = false;
  std::int64_t array_size = 1;

  [[nodiscard]] std::filesystem::path log_for(const std::string& job_id) const;
};

/// The labels by which roles find their kind of node.
inline constexpr const char* kTrainLabel = "kind=train";
inline constexpr const char* kInferLabel = "kind=infer";

std::string batch_script(const Submission& submission);

/// From the user's Jinja2 template.
std::string batch_script(const Submission& submission, const std::filesystem::path& file);

}  // namespace rlrun::rl
