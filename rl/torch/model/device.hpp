// The compute device of a worker that runs a model, such as a trainer.
#pragma once

#include <rlrun/rl/config.hpp>

#include <ATen/core/Tensor.h>

#include "rl/gpu/gpu.hpp"

namespace rlrun::rl {

/// The device and dtype with which a worker runs its model.
struct Device {
  /// Selects this worker's GPU, or else the CPU. Also sets LibTorch's thread count to `cpus`.
  Device(Precision precision, double cpus);

  [[nodiscard]] at::TensorOptions fp32() const { return options.dtype(at::kFloat); }
  [[nodiscard]] bool is_bf16() const { return options.dtype() == at::kBFloat16; }

  Gpu* gpu = own_gpu();
  at::TensorOptions options;  ///< The device and the model's compute dtype.
};

inline at::ScalarType type_for(bool bf16) { return bf16 ? at::kBFloat16 : at::kFloat; }

}  // namespace rlrun::rl
