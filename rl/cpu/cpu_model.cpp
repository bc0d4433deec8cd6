#include "rl/cpu/cpu_model.hpp"

namespace rlrun::rl::cpu {

void CpuModel::fetch(const Weights& weights) {
  fetched_ = get(replica_.fetch(weights));
  is_fetched_bf16_ = weights.bf16;
}

Decoder& CpuModel::install() {
  const std::vector<Buffer> buckets = std::exchange(fetched_, {});
  FlatWeights flat{.pieces = {}, .bf16 = is_fetched_bf16_};
  for (const Buffer& bucket : buckets) flat.pieces.push_back(bucket.bytes());
  decoder_.load(flat);
  return decoder_;
}

}  // namespace rlrun::rl::cpu
