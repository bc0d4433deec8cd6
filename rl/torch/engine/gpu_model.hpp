#pragma once

#include "rl/batching/engine_loop.hpp"
#include "rl/torch/engine/receiver.hpp"
#include "rl/torch/engine/tensor_decoder.hpp"
#include "rl/weight_sync/replica.hpp"

namespace rlrun::rl {

/// The built-in engine's model on a GPU. If the trainer has a GPU too, weights come straight from
/// there, and otherwise from the store or from files.
class GpuModel final : public EngineModel {
 public:
  GpuModel(const Config& config, const RunAssets& assets);

  void fetch(const Weights& weights) override;
  Decoder& install() override;

 private:
  LlamaShape shape_;
  Device device_;
  TensorDecoder decoder_;
  Replica replica_;
  std::optional<Receiver> receiver_;
  at::Tensor fetched_;
};

}  // namespace rlrun::rl
