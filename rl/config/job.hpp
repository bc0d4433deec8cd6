// `JobConfig` holds the settings under `[slurm]` and `[deployment]`: what `rlrun submit` asks Slurm
// for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

struct JobConfig {
  std::string name = "rlrun";
  std::string project_dir = ".";
  std::string template_path{};
  std::string pre_run_command{};
  std::string container{};  ///< An image for Apptainer. `container_image` is one for Pyxis.
  std::string container_image{};
  std::vector<std::string> container_mounts{};
  /// Extra options for sbatch, each as `--NAME=VALUE` or `--NAME`.
  std::vector<std::string> sbatch_options{};
  std::vector<std::string> node_flags{};
  std::int64_t train_nodes = 1;
  std::int64_t infer_nodes = 0;
  std::int64_t gpus_per_node = 8;
  /// How the GPUs of a job of one node are divided. With 0 for both, each side gets half.
  std::int64_t train_gpus = 0;
  std::int64_t infer_gpus = 0;
  bool dry_run = false;

  [[nodiscard]] std::int64_t nodes() const { return train_nodes + infer_nodes; }
};

JobConfig read_job(Settings& settings, Kind kind);

/// Returns whether the key configures the Slurm job, and so is not part of the run's settings.
bool is_of_job(const std::string& key);

}  // namespace rlrun::rl
