#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::placement {

/// A GPU as NVML describes it.
struct NvmlGpu {
  std::string uuid, model, bus_id;
  /// The compute capability, such as 75 for 7.5, or 0 if the driver does not report it.
  int capability = 0;
  /// The newest CUDA version that the driver supports, such as 12040 for 12.4, or 0 if unknown.
  int cuda_version = 0;
};

/// Returns the GPUs that this process may use, in PCI bus order, or nothing if there is no NVIDIA
/// driver.
std::optional<std::vector<NvmlGpu>> ask_nvml();

}  // namespace rlrun::placement
