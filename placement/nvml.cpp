#include "placement/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace rlrun::placement {
namespace {

/// NVML's nvmlPciInfo_t, version 3.
struct PciInfo {
  std::array<char, 16> short_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

/// Calls the NVML function `name`. Returns true if it exists and returns 0, which means success.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::optional<std::vector<NvmlGpu>> ask_nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr || !call(library, "nvmlInit_v2")) return std::nullopt;
  std::vector<NvmlGpu> gpus;
  int cuda_version = 0;
  call(library, "nvmlSystemGetCudaDriverVersion_v2", &cuda_version);
  unsigned count = 0;
  call(library, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    // NVML's count includes GPUs that this process may not open. Skip those, as CUDA does when it
    // numbers devices.
    void* device = nullptr;
    if (!call(library, "nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;
    constexpr unsigned kTextBytes = 96;
    std::array<char, kTextBytes> uuid{};
    std::array<char, kTextBytes> model{};
    PciInfo pci{};
    call(library, "nvmlDeviceGetUUID", device, uuid.data(), kTextBytes);
    call(library, "nvmlDeviceGetName", device, model.data(), kTextBytes);
    call(library, "nvmlDeviceGetPciInfo_v3", device, &pci);
    int major = 0;
    int minor = 0;
    call(library, "nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
    gpus.push_back(
        {uuid.data(), model.data(), pci.bus_id.data(), 10 * major + minor, cuda_version});
  }
  call(library, "nvmlShutdown");
  return gpus;
}

}  // namespace rlrun::placement
