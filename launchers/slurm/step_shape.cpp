#include "launchers/slurm/step_shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace rlrun::slurm {
namespace {

using Options = std::vector<std::string>;

constexpr std::string_view kHiddenPrefix = "RLRUN_HIDDEN_";

/// Counts the GPUs in a GRES list such as "gpu:a100:2,gpu:h100:8,nic:1".
std::size_t gpus_in(const std::string& resources) {
  std::size_t count = 0;
  for (const std::string& each : split(resources, ',')) {
    if (each.starts_with("gpu:"))
      count += parse_number<std::size_t>(each.substr(each.rfind(':') + 1)).value_or(0);
  }
  return count;
}

/// Converts a Slurm memory size such as "7.50G" to MiB. Returns "" if the size is empty, or if it
/// is 0, which to Slurm means all of the node's memory.
std::string mebibytes_in(const std::string& amount) {
  if (amount.empty()) return "";
  const std::size_t unit = std::string_view("MGTP").find(amount.back());
  const auto number = parse_number<double>(amount.substr(0, amount.size() - 1));
  if (unit == std::string::npos || number.value_or(0) == 0) return "";
  return fmt::format("{:.0f}", *number * std::pow(1024, unit));
}

bool starts_with_any(const std::string& name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool could_be_option(const std::string& name) {
  // srun treats most SLURM_* and SRUN_* environment variables as options, so we hide them from it.
  // The exceptions below must stay visible: they identify the job and the Slurm controller, or
  // belong to a site's plug-ins.
  return name != "SLURM_JOB_ID" && starts_with_any(name, {"SLURM_", "SRUN_"}) &&
         !starts_with_any(name, {"SLURM_CONF", "SLURM_CLUSTER_NAME", "SLURM_WORKING_CLUSTER",
                                 "SLURM_JWT", "SLURM_SACK_", "SLURM_SPANK", "SLURM_NETWORK"});
}

}  // namespace

Options step_shape(Fields component) {
  const std::string& nodes = component["NumNodes"];
  Options options{"--nodes=" + nodes, "--ntasks=" + nodes, "--ntasks-per-node=1"};
  // A Slurm job step does not always inherit the job's GPUs. It inherits none that the job got
  // through --exclusive. With --gpus-per-task, it gets only the GPUs of its own tasks.
  const bool inherits = std::ranges::any_of(
      Options{"TresPerJob", "TresPerNode", "TresPerSocket"},
      [&](const auto& key) { return component[key].find("gpu") != std::string::npos; });
  const std::size_t gpus = gpus_in(component["JOB_GRES"]);
  if (gpus > 0 && !inherits) options.push_back(fmt::format("--gpus={}", gpus));
  if (component.contains("HetJobOffset")) {
    options.push_back("--het-group=" + component["HetJobOffset"]);
  }
  return options;
}

Environment true_variables(Fields component) {
  return {{"SLURM_MEM_PER_NODE", mebibytes_in(component["MinMemoryNode"])},
          {"SLURM_MEM_PER_CPU", mebibytes_in(component["MinMemoryCPU"])},
          {"SLURM_RESTART_COUNT", component["Restarts"] == "0" ? "" : component["Restarts"]}};
}

Environment hide_variables(const Environment& job, const Fields& component) {
  Environment srun;
  for (const auto& [name, value] : job) {
    const bool is_inherited =
        starts_with_any(name, {"SLURM_STEP", "SLURM_CPU_BIND", kHiddenPrefix}) ||
        (name.starts_with("SLURM_ARRAY_") && !component.contains("ArrayJobId"));
    if (is_inherited) continue;
    srun[could_be_option(name) ? fmt::format("{}{}", kHiddenPrefix, name) : name] = value;
  }
  // If Slurm set CUDA_VISIBLE_DEVICES for this job, drop it. Slurm does not overwrite it on a node
  // without GPUs, so that node would inherit a wrong value.
  const bool has_mask_of_slurm = job.contains("SLURM_JOB_GPUS") || job.contains("SLURM_STEP_GPUS");
  if (has_mask_of_slurm) srun.erase("CUDA_VISIBLE_DEVICES");
  // Turn off SLURM_OOM_KILL_STEP. If a site enables it by default, one actor that runs out of
  // memory would end the whole step.
  srun.insert_or_assign("SLURM_OOM_KILL_STEP", std::string("0"));
  return srun;
}

Environment restore_variables(Environment task) {
  for (const auto& [name, value] : Environment(task)) {
    if (!name.starts_with(kHiddenPrefix)) continue;
    task.erase(name);
    task.emplace(name.substr(kHiddenPrefix.size()), value);
  }
  return task;
}

}  // namespace rlrun::slurm
