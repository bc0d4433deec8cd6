#include "rl/config/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "rl/config/secrets.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kMaxNodes = 65536;

/// Rejects control characters: a newline would end the #SBATCH directive, and the shell would run
/// the rest.
void require_one_line(const Settings& settings, const std::string& key, const std::string& value) {
  if (std::ranges::any_of(value, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    settings.reject(key, "has a newline or another control character, which #SBATCH cannot take");
  }
}

void read_sbatch_options(Settings& settings, std::vector<std::string>& options) {
  settings.read("slurm.options", options);
  for (const std::string& option : options) {
    require_one_line(settings, "slurm.options", option);
    if (!option.starts_with("--") ||
        option.substr(0, option.find('=')).find(' ') != std::string::npos) {
      settings.reject("slurm.options", "must be a list such as [\"--mem=0\", \"--contiguous\"]");
    }
  }
  for (const std::string name :
       {"partition", "account", "qos", "time", "constraint", "nodelist", "exclude", "dependency"}) {
    std::string value;
    settings.read("slurm." + name, value);
    require_one_line(settings, "slurm." + name, value);
    if (!value.empty()) options.push_back(fmt::format("--{}={}", name, value));
  }
}

}  // namespace

JobConfig read_job(Settings& settings, Kind kind) {
  JobConfig job;
  settings.read("slurm.job_name", job.name);
  require_one_line(settings, "slurm.job_name", job.name);
  if (job.name.empty()) settings.reject("slurm.job_name", "is empty");
  settings.read("slurm.project_dir", job.project_dir);
  settings.read("slurm.template_path", job.template_path);
  settings.read("slurm.pre_run_command", job.pre_run_command);
  job.pre_run_command = without_literal_secrets(job.pre_run_command);
  settings.read("slurm.container_image", job.container_image);
  settings.read("slurm.container", job.container);
  if (!job.container.empty() && !job.container_image.empty()) {
    settings.reject("slurm.container",
                    "is for Apptainer, and slurm.container_image for Pyxis; choose one");
  }
  settings.read("slurm.container_mounts", job.container_mounts);
  settings.read("slurm.node_flags", job.node_flags);
  settings.read("slurm.dry_run", job.dry_run);
  read_sbatch_options(settings, job.sbatch_options);

  const bool infers = kind == Kind::generate;
  if (infers) std::swap(job.train_nodes, job.infer_nodes);
  settings.rename("deployment.num_nodes",
                  infers ? "deployment.num_infer_nodes" : "deployment.num_train_nodes");
  settings.read("deployment.num_train_nodes", job.train_nodes, infers ? 0 : 1,
                infers ? 0 : kMaxNodes);
  settings.read("deployment.num_infer_nodes", job.infer_nodes, infers ? 1 : 0,
                samples_episodes(kind, settings) ? kMaxNodes : 0);
  settings.read("deployment.gpus_per_node", job.gpus_per_node, 0, 4096);
  if (infers) return job;
  settings.read("deployment.num_train_gpus", job.train_gpus, 0, job.gpus_per_node);
  settings.read("deployment.num_infer_gpus", job.infer_gpus, 0, job.gpus_per_node - job.train_gpus);
  if (job.train_gpus + job.infer_gpus > 0) {
    const char* key =
        job.train_gpus > 0 ? "deployment.num_train_gpus" : "deployment.num_infer_gpus";
    if (job.nodes() > 1) settings.reject(key, "is only for a job of one node");
    if (job.train_gpus == 0) job.train_gpus = 1;
    if (job.infer_gpus == 0 && samples_episodes(kind, settings)) job.infer_gpus = 1;
    job.gpus_per_node = job.train_gpus + job.infer_gpus;
  }
  std::int64_t sharing = job.train_nodes;
  settings.read("deployment.nodes_per_fsdp_group", sharing, 1, job.train_nodes);
  if (job.train_nodes % sharing != 0) {
    settings.reject("deployment.nodes_per_fsdp_group",
                    fmt::format("must divide the {} training nodes", job.train_nodes));
  }
  if (!settings.has("deployment.nodes_per_fsdp_group")) return job;
  const std::string copies = std::to_string(job.train_nodes / sharing);
  settings.suggest("trainer.model.dp_replicate=" + copies);
  if (settings.literals_of("trainer.model.dp_replicate") != std::vector{copies}) {
    settings.reject(
        "trainer.model.dp_replicate",
        fmt::format("is not {}, which deployment.nodes_per_fsdp_group implies", copies));
  }
  return job;
}

bool is_of_job(const std::string& key) { return is_at(key, "slurm") || is_at(key, "deployment"); }

}  // namespace rlrun::rl
