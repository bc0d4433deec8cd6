// This machine's GPUs, and their PCI and NUMA topology.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::placement {

/// A GPU, with the CPU cores and the NUMA node that are local to it.
struct Gpu {
  std::string id{};  ///< The GPU's entry in CUDA_VISIBLE_DEVICES, as an opaque string.
  /// The GPU's position in hwloc's topology tree, as a path from the root such as "0/3/7/". The
  /// longer the common prefix of two GPUs' paths, the closer the GPUs are.
  std::string place{};
  std::vector<unsigned> cores{};
  std::optional<unsigned> memory_node{};
  std::string uuid{};
  std::string model{};
};

/// Returns the GPUs in PCI bus order, with their indices as ids. The list comes from NVML, or from
/// hwloc if NVML is absent. The topology comes from hwloc. If HWLOC_XMLFILE is set, both come from
/// that file instead.
std::vector<Gpu> find_gpus();

}  // namespace rlrun::placement
