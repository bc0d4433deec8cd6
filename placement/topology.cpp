#include "placement/topology.hpp"

#include <rlrun/errors.hpp>

#include <hwloc.h>

#include <filesystem>
#include <memory>

#include "base/os/environment.hpp"
#include "placement/nvml.hpp"

namespace rlrun::placement {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_topology() {
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) throw Error("cannot start hwloc");
  Topology topology(made, hwloc_topology_destroy);
  hwloc_topology_set_io_types_filter(made, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(made) != 0) throw Error("hwloc cannot read this machine's topology");
  return topology;
}

bool is_nvidia_gpu(hwloc_obj_t device) {
  constexpr unsigned kNvidia = 0x10de;
  constexpr unsigned kDisplayClass = 0x03;
  return device->attr->pcidev.vendor_id == kNvidia &&
         device->attr->pcidev.class_id >> 8U == kDisplayClass;
}

void locate(Gpu& gpu, hwloc_topology_t topology, hwloc_obj_t device) {
  if (device == nullptr) return;
  for (hwloc_obj_t above = device->parent; above != nullptr; above = above->parent) {
    gpu.place.insert(0, std::to_string(above->gp_index) + "/");
  }
  hwloc_obj_t home = hwloc_get_non_io_ancestor_obj(topology, device);
  for (int core = -1; (core = hwloc_bitmap_next(home->cpuset, core)) >= 0;) {
    gpu.cores.push_back(core);
  }
  if (hwloc_bitmap_weight(home->nodeset) == 1) gpu.memory_node = hwloc_bitmap_first(home->nodeset);
}

}  // namespace

std::vector<Gpu> find_gpus() {
  const bool described = variable("HWLOC_XMLFILE").has_value();
  const auto listed = described ? std::nullopt : ask_nvml();
  // If NVML is absent, require the NVIDIA device file before looking for GPUs on the PCI bus. A
  // container sees its host's PCI devices whether or not it may use them.
  if (!described && !listed && !std::filesystem::exists("/dev/nvidiactl")) return {};

  const Topology topology = load_topology();
  std::vector<Gpu> gpus;
  if (listed) {
    for (const NvmlGpu& known : *listed) {
      gpus.push_back({.id = std::to_string(gpus.size()), .uuid = known.uuid, .model = known.model});
      locate(gpus.back(), topology.get(),
             hwloc_get_pcidev_by_busidstring(topology.get(), known.bus_id.c_str()));
    }
    return gpus;
  }
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_pcidev(topology.get(), device)) != nullptr;) {
    if (!is_nvidia_gpu(device)) continue;
    const char* model = hwloc_obj_get_info_by_name(device, "PCIDevice");
    gpus.push_back({.id = std::to_string(gpus.size()), .model = model != nullptr ? model : ""});
    locate(gpus.back(), topology.get(), device);
  }
  return gpus;
}

}  // namespace rlrun::placement
