#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::placement {

struct NvmlGpu {
  std::string uuid, model, bus_id;
  /// These two are 0 if the driver does not say.
  int capability = 0;    ///< Such as 75 for compute capability 7.5.
  int cuda_version = 0;  ///< The newest that its driver runs, such as 12040 for 12.4.
};

/// The GPUs that this process may use, in bus order. Nothing where there is no NVIDIA driver.
std::optional<std::vector<NvmlGpu>> ask_nvml();

}  // namespace rlrun::placement
