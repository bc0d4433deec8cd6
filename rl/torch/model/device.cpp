#include "rl/torch/model/device.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

namespace rlrun::rl {

Device::Device(Precision precision, double cpus) {
  // Take the thread count from the config, not from the machine's core count. It affects
  // floating-point rounding, and results must be reproducible (guarantee R4).
  at::set_num_threads(std::max(1, static_cast<int>(cpus)));
  // NOLINTBEGIN(concurrency-mt-unsafe): glibc locks its arena for it
  // Make malloc reuse freed memory. Otherwise each large tensor would get fresh pages, and the page
  // faults would cost more than most tensor operations.
  if (gpu == nullptr) mallopt(M_MMAP_MAX, 0);
  if (gpu == nullptr) mallopt(M_TRIM_THRESHOLD, -1);
  // NOLINTEND(concurrency-mt-unsafe)
  // Disable cuDNN attention, which LibTorch prefers on an H100. It builds and keeps a plan for each
  // shape, and each decoding step has a new shape.
  at::globalContext().setSDPUseCuDNN(false);
  options = at::TensorOptions(at::Device(gpu != nullptr ? gpu->torch_device() : "cpu"))
                .dtype(type_for(computes_in_bf16(precision, gpu != nullptr && gpu->has_bf16())));
}

}  // namespace rlrun::rl
