// A Llama's weights in the layout of the CPU kernels.
#pragma once

#include <span>

#include "rl/cpu/kernels.hpp"
#include "rl/cpu/pages.hpp"
#include "rl/cpu/thread_team.hpp"
#include "rl/model/llama_shape.hpp"

namespace rlrun::rl::cpu {

/// A model's parameters as one array, in the order of `llama_parameters`, and in any pieces.
struct FlatWeights {
  std::vector<std::span<const std::byte>> pieces;
  bool bf16 = false;
};

/// A matrix in panels, as kernels.hpp describes them.
struct PackedMatrix {
  Word* words = nullptr;
  std::int64_t depth = 0;    ///< The words of one column, with their padding.
  std::int64_t columns = 0;  ///< The number of outputs, with their padding.
  float* bias = nullptr;
};

class PackedWeights {
 public:
  /// Each head of `qkv` begins at a multiple of `head_stride`, and the columns of `up` at one of
  /// `kLanes`. Padding is zero.
  struct Layer {
    float* attention_norm = nullptr;
    PackedMatrix qkv{}, output{};
    float *query_norm = nullptr, *key_norm = nullptr, *mlp_norm = nullptr;
    PackedMatrix gate_up{}, down{};
  };

  /// The matrices are kept in bf16 if `is_bf16` is set. All else is kept in fp32.
  PackedWeights(const LlamaShape& shape, bool is_bf16, const Kernels& kernels);

  /// Replaces the weights. Throws, before it changes anything, if they are of another size.
  void load(const FlatWeights& flat, ThreadTeam& team);
  /// Writes a token's embedding, with its padding.
  void embed(std::int32_t token, float* out) const;

  const bool bf16;
  const std::int64_t head_stride;
  std::vector<Layer> layers;
  float* norm = nullptr;
  PackedMatrix head;

 private:
  /// A stretch of the flat array, and where it goes. It is one vector, or up to a panel's columns.
  struct Piece {
    std::int64_t first = 0;
    std::int64_t columns = 0;
    std::int64_t depth = 0;  ///< The numbers of one column or vector.
    float* vector = nullptr;
    Word* panel = nullptr;
    std::int64_t panel_depth = 0;
  };

  /// Gives each array its place in `memory_`, and lists the pieces. Returns the bytes they need.
  std::int64_t lay_out();
  Word* take_words(std::int64_t count);
  PackedMatrix take_matrix(std::int64_t columns, std::int64_t depth, bool has_bias = false);
  /// These three list the pieces of the flat array's next parameter.
  float* place_vector(std::int64_t count, float* to);
  void place_columns(const PackedMatrix& to, std::int64_t first, std::int64_t count,
                     std::int64_t depth);
  void place_heads(const PackedMatrix& to, std::int64_t first_head, std::int64_t heads);
  void copy(const Piece& piece, const FlatWeights& flat, Word* scratch) const;

  LlamaShape shape_;
  const Kernels& kernels_;
  Pages memory_;
  std::int64_t words_taken_ = 0;
  std::int64_t numbers_placed_ = 0;
  std::vector<Piece> pieces_;
  PackedMatrix embedding_;
};

}  // namespace rlrun::rl::cpu
