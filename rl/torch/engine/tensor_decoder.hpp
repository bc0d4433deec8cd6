// The built-in engine's forward pass in LibTorch, which it uses on a GPU. Its bits depend on the
// batch.
#pragma once

#include "rl/batching/decoder.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

class TensorDecoder final : public Decoder {
 public:
  /// The KV cache grows as it is needed, but not past `blocks` unless a pass needs more.
  explicit TensorDecoder(std::int64_t blocks) : most_blocks_(blocks + 1) {}

  /// Replaces the model with one of the same shape and dtype.
  void load(Llama model) { model_ = std::move(model); }
  void run(const Pass& pass, std::span<Draw> draws) override;

 private:
  /// Stores a layer's new keys and values, and returns the cache: [blocks, 2, KV heads, head size].
  const at::Tensor& cache(std::size_t layer, const Projections& fresh, const at::Tensor& blocks,
                          std::int64_t extent);

  std::int64_t most_blocks_;
  std::optional<Llama> model_;
  std::vector<at::Tensor> layers_;
};

}  // namespace rlrun::rl
