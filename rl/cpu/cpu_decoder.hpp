// A Llama's forward pass on the CPU, for the built-in engine. It needs no LibTorch.
//
// In bf16, the matrices, the inputs of their products and the KV cache are bf16. All sums and all
// other activations are fp32. A pass allocates only if it is larger than any before it.
#pragma once

#include "rl/cpu/instruction_sets.hpp"
#include "rl/cpu/packed_weights.hpp"
#include "rl/cpu/token_sampler.hpp"

namespace rlrun::rl::cpu {

class CpuDecoder final : public Decoder {
 public:
  CpuDecoder(const LlamaShape& shape, bool bf16, std::int64_t threads,
             const Kernels& kernels = usable_kernels().back());

  void load(const FlatWeights& flat) { weights_.load(flat, team_); }
  void run(const Pass& pass, std::span<Draw> draws) override;

 private:
  /// An array with a row for each token of a pass.
  struct Rows {
    [[nodiscard]] float* operator[](std::int64_t row) const { return pages.as() + row * stride; }
    /// Makes room for `count` rows, and does not keep the old ones.
    void reserve(std::int64_t count);

    std::int64_t stride = 0;
    std::int64_t capacity = 0;
    Pages pages{};
  };

  void make_room(const Pass& pass);
  void embed(const Pass& pass);
  void run_layer(const Pass& pass, std::int64_t index);
  void sample(const Pass& pass, std::span<Draw> draws);

  /// Adds the last product to a row's residual stream, and makes the normalized sum the row
  /// `input_row` of the input of `next`.
  void add_and_normalize(std::int64_t row, const float* scale, const PackedMatrix& next,
                         std::int64_t input_row, std::int64_t member);
  /// Applies the bias, the norms and RoPE to a row's Q, K and V, and caches its K and V.
  void rotate_and_cache(std::int64_t row, Block block, std::int64_t layer);
  void attend(std::int64_t row, const Pass::Row& token, std::int64_t layer, std::int64_t member);
  /// Stores `count` numbers as a row of the input of `matrix`. It zeroes their padding.
  void set_input(const PackedMatrix& matrix, std::int64_t row, float* numbers, std::int64_t count);
  void multiply(const PackedMatrix& matrix, std::int64_t rows, const Rows& out);
  /// Writes numbers in the dtype of the matrices.
  void store(const float* numbers, std::int64_t count, void* to) const;

  LlamaShape shape_;
  const Kernels& kernels_;
  ThreadTeam team_;
  PackedWeights weights_;
  std::vector<float> speeds_;  ///< RoPE's inverse frequencies.

  Rows residual_, rotations_, inputs_, qkv_, gate_up_, update_, logits_;
  /// Each member of the team has one row of this, and one sampler.
  Rows scratch_;
  std::vector<TokenSampler> samplers_;

  std::int64_t block_bytes_;  ///< The size of one layer's part of a block.
  std::vector<Pages> cache_;
  /// For each layer, the start of its part in each of the cache's chunks.
  std::vector<std::vector<std::byte*>> chunks_;
};

}  // namespace rlrun::rl::cpu
