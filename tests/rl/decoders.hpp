// The built-in engine's decoders: one for each instruction set of this CPU, and the one for GPUs.
#pragma once

#include "rl/batching/continuous_batch.hpp"
#include "rl/cpu/cpu_decoder.hpp"
#include "rl/torch/engine/tensor_decoder.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"

namespace rlrun::test {

inline std::unique_ptr<rl::Decoder> cpu_decoder(
    const rl::LlamaShape& shape, const at::Tensor& weights, bool bf16 = false, int threads = 1,
    const rl::cpu::Kernels& kernels = rl::cpu::usable_kernels().back()) {
  auto decoder = std::make_unique<rl::cpu::CpuDecoder>(shape, bf16, threads, kernels);
  decoder->load({{rl::span_of(weights)}, weights.dtype() == at::kBFloat16});
  return decoder;
}

inline std::unique_ptr<rl::Decoder> tensor_decoder(const rl::LlamaShape& shape,
                                                   const at::Tensor& weights) {
  auto decoder = std::make_unique<rl::TensorDecoder>(rl::BatchLimits().blocks);
  decoder->load({shape, weights});
  return decoder;
}

/// Returns the decoders by their names.
inline std::map<std::string, std::unique_ptr<rl::Decoder>> all_decoders(const rl::LlamaShape& shape,
                                                                        const at::Tensor& weights,
                                                                        bool bf16 = false) {
  std::map<std::string, std::unique_ptr<rl::Decoder>> all;
  for (const rl::cpu::Kernels& kernels : rl::cpu::usable_kernels())
    all[kernels.name] = cpu_decoder(shape, weights, bf16, 1, kernels);
  all["tensors"] = tensor_decoder(shape, weights.to(rl::type_for(bf16)));
  return all;
}

}  // namespace rlrun::test
