#include "placement/offer.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace rlrun::placement {
namespace {

std::vector<std::string> gpu_ids(const Environment& environment, std::optional<std::size_t> count) {
  const auto mask = variable(environment, "CUDA_VISIBLE_DEVICES");
  std::vector<std::string> ids = split(mask.value_or(""), ',');
  // CUDA stops at the first entry that names no device. Slurm and people write these for "none".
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

std::size_t memory(const Machine& machine, const Environment& environment) {
  const std::uint64_t per_cpu = numeric_variable(environment, "SLURM_MEM_PER_CPU").value_or(0);
  const std::uint64_t cpus = numeric_variable(environment, "SLURM_CPUS_ON_NODE").value_or(0);
  const std::uint64_t mebibytes =
      numeric_variable(environment, "SLURM_MEM_PER_NODE").value_or(per_cpu * cpus);
  return mebibytes == 0 ? machine.memory : std::min<std::size_t>(machine.memory, mebibytes << 20U);
}

}  // namespace

Machine this_machine() {
  std::vector<cpu_set_t> mask(16);  // One set covers only 1,024 CPUs.
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  check(sched_getaffinity(0, bytes, mask.data()), "cannot read this process's CPUs");
  return {.hostname = host_name(),
          .cpus = static_cast<std::size_t>(CPU_COUNT_S(bytes, mask.data())),
          .memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
}

Offer make_offer(const Machine& machine, const Environment& environment,
                 const Overrides& overrides) {
  const std::size_t cpus = std::min<std::size_t>(
      machine.cpus, numeric_variable(environment, "SLURM_CPUS_ON_NODE").value_or(machine.cpus));
  Offer offer{.node = {}, .gpu_ids = gpu_ids(environment, overrides.gpus)};
  offer.node.hostname = variable(environment, "SLURMD_NODENAME").value_or(machine.hostname);
  offer.node.resources = {.cpus = overrides.cpus.value_or(static_cast<double>(cpus)),
                          .gpus = static_cast<double>(offer.gpu_ids.size()),
                          .memory = memory(machine, environment),
                          .custom = overrides.custom};
  offer.node.labels = overrides.labels;
  offer.node.labels.emplace("hostname", offer.node.hostname);
  return offer;
}

}  // namespace rlrun::placement
