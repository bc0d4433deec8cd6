#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::placement {

struct NvmlGpu {
  std::string uuid, model, bus_id;
};

/// The GPUs that this process may use, in bus order. Nothing where there is no NVIDIA driver.
std::optional<std::vector<NvmlGpu>> ask_nvml();

}  // namespace rlrun::placement
