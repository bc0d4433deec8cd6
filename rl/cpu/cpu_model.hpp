#pragma once

#include "rl/batching/engine_loop.hpp"
#include "rl/cpu/cpu_decoder.hpp"
#include "rl/weight_sync/replica.hpp"

namespace rlrun::rl::cpu {

/// The built-in engine's model on a CPU. It packs each version straight from the object store.
class CpuModel final : public EngineModel {
 public:
  CpuModel(const LlamaShape& shape, bool bf16, std::int64_t threads)
      : decoder_(shape, bf16, threads) {}

  void fetch(const Weights& weights) override;
  Decoder& install() override;

 private:
  CpuDecoder decoder_;
  Replica replica_;
  std::vector<Buffer> fetched_;
  bool is_fetched_bf16_ = false;
};

}  // namespace rlrun::rl::cpu
