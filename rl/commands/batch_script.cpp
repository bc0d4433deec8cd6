#include "rl/commands/batch_script.hpp"

#include <boost/json.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iomanip>
#include <sstream>

#include "base/os/environment.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

/// Returns the #SBATCH line for an option. sbatch treats quotes and backslashes much as a shell
/// does, but expands nothing.
std::string directive(const std::string& option) {
  const std::size_t sign = option.find('=');
  if (sign == std::string::npos || shell_word(option.substr(sign + 1)) == option.substr(sign + 1))
    return "#SBATCH " + option;
  std::ostringstream line;
  line << "#SBATCH " << option.substr(0, sign + 1) << std::quoted(option.substr(sign + 1));
  return line.str();
}

std::string directives_of(const Submission& submission) {
  const JobConfig& job = submission.job;
  const bool is_array = submission.array_size > 1;
  const std::string folder =
      fmt::to_string(fmt::join(split(submission.output_dir.string(), '%'), "%%"));
  std::vector<std::string> options{
      "--job-name=" + job.name,
      fmt::format("--nodes={}", job.nodes()),
      "--ntasks-per-node=1",
      "--exclusive",
      "--no-kill",
      "--requeue",
      "--open-mode=append",
      fmt::format("--output={}/job_{}.log", folder, is_array ? "%A_%a" : "%j")};
  if (job.gpus_per_node > 0) options.push_back(fmt::format("--gres=gpu:{}", job.gpus_per_node));
  if (is_array) options.push_back(fmt::format("--array=0-{}", submission.array_size - 1));
  // The user's options come last, since sbatch lets a later option override an earlier one.
  options.insert(options.end(), job.sbatch_options.begin(), job.sbatch_options.end());
  std::ranges::transform(options, options.begin(), directive);
  return fmt::format("{}", fmt::join(options, "\n"));
}

std::string launch_line_of(const Submission& submission) {
  const JobConfig& job = submission.job;
  const std::string rlrun = own_executable().parent_path() / "rlrun";
  std::vector<std::string> words{rlrun, "--symmetric"};
  if (submission.has_kinds_of_nodes) {
    words.insert(words.end(), {fmt::format("--label-nodes={}:{}", kTrainLabel, job.train_nodes),
                               fmt::format("--label-nodes={}:{}", kInferLabel, job.infer_nodes)});
  }
  if (!job.container.empty()) words.push_back("--container=" + job.container);
  if (!job.container_image.empty())
    words.push_back("--srun-option=--container-image=" + job.container_image);
  if (!job.container.empty() || !job.container_image.empty()) {
    for (const auto& path : submission.used_paths)
      words.push_back("--container-mount=" + path.string());
  }
  if (!job.container.empty()) {
    for (const std::string& path : job.container_mounts)
      words.push_back("--container-mount=" + path);
  } else if (!job.container_mounts.empty()) {
    words.push_back(
        fmt::format("--srun-option=--container-mounts={}", fmt::join(job.container_mounts, ",")));
  }
  words.insert(words.end(), job.node_flags.begin(), job.node_flags.end());
  words.insert(words.end(), {"--", rlrun});
  words.insert(words.end(), submission.command.begin(), submission.command.end());
  return "exec " + shell_line(words);
}

}  // namespace

std::filesystem::path Submission::log_for(const std::string& job_id) const {
  return output_dir / fmt::format("job_{}{}.log", job_id, array_size > 1 ? "_0" : "");
}

std::string batch_script(const Submission& submission) {
  const std::string& prelude = submission.job.pre_run_command;
  return fmt::format(
      "#!/bin/bash\n# shellcheck disable=SC2016 # What is in single quotes is text.\n{}\n\nset "
      "-e\ncd {}\n{}{}\n",
      directives_of(submission), shell_word(submission.project_dir.string()),
      prelude.empty() ? "" : prelude + "\n", launch_line_of(submission));
}

std::string batch_script(const Submission& submission, const std::filesystem::path& file) {
  const JobConfig& job = submission.job;
  const boost::json::object texts{{"job_name", job.name},
                                  {"project_dir", submission.project_dir.string()},
                                  {"output_dir", submission.output_dir.string()},
                                  {"config_dir", (submission.output_dir / "configs").string()}};
  const boost::json::object others{
      {"num_train_nodes", job.train_nodes},
      {"num_infer_nodes", job.infer_nodes},
      {"num_nodes", job.nodes()},
      {"gpus_per_node", job.gpus_per_node},
      {"hf_hub_offline", variable("HF_HUB_OFFLINE").value_or("0") != "0" ? 1 : 0},
      {"pre_run_command", job.pre_run_command}};
  const boost::json::object lines{
      {"directives", directives_of(submission)},
      {"command", fmt::format("cd {} && {}", shell_word(submission.project_dir.string()),
                              launch_line_of(submission))}};
  return boost::json::value_to<std::string>(PythonProcess().call(
      {"batch_script.render",
       {{"path", file.string()}, {"texts", texts}, {"others", others}, {"lines", lines}}}));
}

}  // namespace rlrun::rl
