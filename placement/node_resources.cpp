#include "placement/node_resources.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/os/affinity.hpp"
#include "base/os/fd.hpp"
#include "base/text.hpp"
#include "placement/cgroups.hpp"

namespace rlrun::placement {
namespace {

std::vector<std::string> gpu_ids(const Machine& machine, const Environment& environment,
                                 std::optional<std::size_t> count) {
  const auto mask = variable(environment, "CUDA_VISIBLE_DEVICES");
  // Slurm sets CUDA_VISIBLE_DEVICES for a job that has GPUs, so a job without it has none.
  if (!count && !environment.contains("CUDA_VISIBLE_DEVICES") &&
      !variable(environment, "SLURM_JOB_ID")) {
    count = machine.gpus.size();
  }
  std::vector<std::string> ids = split(mask.value_or(""), ',');
  // CUDA ignores the first entry of CUDA_VISIBLE_DEVICES that names no device, and all entries
  // after it. Slurm and users write "", "-1" or "NoDevFiles" to mean no GPU.
  ids.erase(std::ranges::find_if(
                ids, [](const auto& id) { return id.empty() || id == "-1" || id == "NoDevFiles"; }),
            ids.end());
  if (!count) return ids;
  if (mask && *count > ids.size()) {
    throw Error(fmt::format("--num-gpus is {}, but CUDA_VISIBLE_DEVICES={} holds only {}", *count,
                            *mask, ids.size()));
  }
  while (ids.size() < *count) ids.push_back(std::to_string(ids.size()));
  ids.resize(*count);
  return ids;
}

/// Returns a description of the GPU `id`, which is a device index or a UUID prefix. If the machine
/// has no such GPU, only the id is filled in.
Gpu describe_gpu(const Machine& machine, const std::string& id) {
  const auto found = std::ranges::find_if(
      machine.gpus, [&](const Gpu& gpu) { return gpu.id == id || gpu.uuid.starts_with(id); });
  Gpu gpu = found == machine.gpus.end() ? Gpu{} : *found;
  gpu.id = id;
  return gpu;
}

/// Returns the node's switches from its Slurm topology address: "spine.leaf2" for
/// "spine.leaf2.node3".
std::string network_switch(const Environment& environment) {
  const std::string address = variable(environment, "SLURM_TOPOLOGY_ADDR").value_or("");
  std::vector<std::string> levels = split(address, '.');
  const auto pattern = variable(environment, "SLURM_TOPOLOGY_ADDR_PATTERN");
  // Take the number of levels from SLURM_TOPOLOGY_ADDR_PATTERN and not from the address, since a
  // node's name may itself contain dots.
  const std::size_t count = pattern ? split(*pattern, '.').size() : levels.size();
  levels.resize(count == 0 ? 0 : count - 1);
  return fmt::format("{}", fmt::join(levels, "."));
}

std::size_t memory(const Machine& machine, const Environment& environment) {
  const std::uint64_t per_cpu = numeric_variable(environment, "SLURM_MEM_PER_CPU").value_or(0);
  const std::uint64_t cpus = numeric_variable(environment, "SLURM_CPUS_ON_NODE").value_or(0);
  const std::uint64_t mebibytes =
      numeric_variable(environment, "SLURM_MEM_PER_NODE").value_or(per_cpu * cpus);
  return mebibytes == 0 ? machine.memory : std::min<std::size_t>(machine.memory, mebibytes << 20U);
}

}  // namespace

Machine this_machine() {
  const auto cores = static_cast<double>(cpus_of(0).size());
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const CgroupLimits limits = read_cgroup_limits("/");
  // Offer at least one CPU even under a smaller cgroup quota, or no task could run.
  return {host_name(), std::clamp(limits.cpus.value_or(cores), 1.0, cores),
          std::min(limits.memory.value_or(physical), physical), find_gpus()};
}

NodeResources make_offer(const Machine& machine, const Environment& environment,
                         const Overrides& overrides) {
  const auto allocated = numeric_variable(environment, "SLURM_CPUS_ON_NODE");
  const double cpus =
      allocated ? std::min(machine.cpus, static_cast<double>(*allocated)) : machine.cpus;
  NodeResources offer{.node = {}, .network_switch = network_switch(environment)};
  for (const std::string& id : gpu_ids(machine, environment, overrides.gpus)) {
    offer.gpus.push_back(describe_gpu(machine, id));
  }
  offer.node.hostname = variable(environment, "SLURMD_NODENAME").value_or(machine.hostname);
  offer.node.resources = {.cpus = overrides.cpus.value_or(cpus),
                          .gpus = static_cast<double>(offer.gpus.size()),
                          .memory = memory(machine, environment),
                          .custom = overrides.custom};
  offer.node.labels = overrides.labels;
  offer.node.labels.emplace("hostname", offer.node.hostname);
  if (!offer.gpus.empty() && !offer.gpus.front().model.empty()) {
    offer.node.labels.emplace("gpu", offer.gpus.front().model);
  }
  return offer;
}

}  // namespace rlrun::placement
