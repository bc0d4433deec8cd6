// This machine's GPUs, and what lies near each.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::placement {

struct Gpu {
  std::string id{};  ///< What CUDA_VISIBLE_DEVICES calls it. Opaque.
  /// Its ancestors in the machine, such as "0/3/7/". Two that share more of them are closer.
  std::string place{};
  std::vector<unsigned> cores{};
  std::optional<unsigned> memory_node{};
  std::string uuid{};
  std::string model{};
};

/// In bus order, with that order as their ids. NVML says which there are, or without it hwloc, and
/// hwloc says where. With HWLOC_XMLFILE, that file stands for the machine.
std::vector<Gpu> find_gpus();

}  // namespace rlrun::placement
