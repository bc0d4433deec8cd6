// This host's RDMA ports, as sysfs shows them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun {

struct RdmaPort {
  std::string name;            ///< The name that UCX and NCCL use, such as "mlx5_0:1".
  bool is_infiniband = false;  ///< Whether the link layer is InfiniBand rather than, say, RoCE.
};

/// Returns the ports whose state is ACTIVE, sorted by name.
std::vector<RdmaPort> active_rdma_ports(
    const std::filesystem::path& cards = "/sys/class/infiniband");

}  // namespace rlrun
