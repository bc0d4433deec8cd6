// What `rlrun doctor` finds about CUDA and NCCL. It does no I/O.
#pragma once

#include "base/os/environment.hpp"
#include "base/os/rdma.hpp"
#include "placement/nvml.hpp"
#include "runtime/node/diagnostics/host_checks.hpp"

namespace rlrun::node {

/// Whether a torch that was built for that major version of CUDA runs on `gpu`.
Finding examine_cuda(const placement::NvmlGpu& gpu, int torch_cuda);

struct Fabric {
  std::vector<RdmaPort> ports;
  bool has_verbs = false;    ///< libibverbs loads.
  bool has_devices = false;  ///< This process sees /dev/infiniband.
};

/// Whether NCCL will use the RDMA ports, of which there is at least one, under these variables.
Finding examine_nccl(const Fabric& fabric, const Environment& environment);

}  // namespace rlrun::node
