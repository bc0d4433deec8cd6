// The CUDA and NCCL checks of `rlrun doctor`. They do no I/O.
#pragma once

#include "base/os/environment.hpp"
#include "base/os/rdma.hpp"
#include "placement/nvml.hpp"
#include "runtime/node/diagnostics/host_checks.hpp"

namespace rlrun::node {

/// Checks whether a torch built for the CUDA major version `torch_cuda` runs on `gpu`.
Finding examine_cuda(const placement::NvmlGpu& gpu, int torch_cuda);

/// A host's active RDMA ports, and whether this process can use them.
struct Fabric {
  std::vector<RdmaPort> ports;
  bool has_verbs = false;    ///< Whether libibverbs loads.
  bool has_devices = false;  ///< Whether this process sees /dev/infiniband.
};

/// Checks whether NCCL will use RDMA under `environment`. `fabric` must have at least one port.
Finding examine_nccl(const Fabric& fabric, const Environment& environment);

}  // namespace rlrun::node
