// This host's RDMA ports, as sysfs shows them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun {

struct RdmaPort {
  std::string name;            ///< Such as "mlx5_0:1", as UCX and NCCL write it.
  bool is_infiniband = false;  ///< Otherwise it is RoCE or the like.
};

/// Sorted by name.
std::vector<RdmaPort> active_rdma_ports(
    const std::filesystem::path& cards = "/sys/class/infiniband");

}  // namespace rlrun
