// The CPU kernels of the built-in engine.
//
// Each is batch-invariant: it computes a row's results by the same operations in the same order,
// whatever other rows there are and however the work is divided among threads (guarantee R4).
// LibTorch's kernels are not, since they choose their blocking by the size of the batch.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rlrun::rl::cpu {

/// Four bytes of an operand: one fp32 number, or two bf16 numbers.
using Word = std::uint32_t;

/// The widest vector has this many words. All arrays of the kernels are padded to a multiple of it.
inline constexpr std::int64_t kLanes = 16;
/// A packed matrix consists of panels of `kLanes` columns. A panel has the first word of each of
/// its columns, then the second, and so on. A strip of four panels is the unit of a product's work.
inline constexpr std::int64_t kStripColumns = 4 * kLanes;
/// A product may read and write rows up to the next multiple of this number.
inline constexpr std::int64_t kRowPadding = 32;
/// The KV cache is allocated in chunks of this many blocks.
inline constexpr std::int64_t kChunkBlocks = 256;

/// The product of some rows with some strips of a packed matrix.
struct Product {
  const Word* rows;
  std::int64_t row_count;
  std::int64_t depth;  ///< The words in a row.
  const Word* strips;
  std::int64_t strip_count;
  float* out;
  std::int64_t out_stride;
};

/// One token's attention over its path through the KV cache.
struct Attention {
  const float* queries;  ///< [heads, head_stride], and already scaled.
  float* out;            ///< [heads, head_stride]
  const std::int32_t* path;
  std::int64_t length;
  /// The start of this layer in each chunk of the cache. A block is [kv_heads, 2, head_stride].
  const std::byte* const* chunks;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t head_stride;
  float* scratch;  ///< It has room for 2 * kLanes * (heads + head_stride) numbers.
};

/// The kernels for one instruction set.
struct Kernels {
  const char* name;
  void (*multiply_fp32)(const Product&);
  void (*multiply_bf16)(const Product&);
  void (*attend_fp32)(const Attention&);
  void (*attend_bf16)(const Attention&);
  /// Adds `addend` to `sums`.
  void (*add)(float* sums, const float* addend, std::int64_t count);
  /// Applies RMSNorm to `count` numbers. The padding of `in` must be zero.
  void (*normalize)(const float* in, const float* scale, std::int64_t count, float epsilon,
                    float* out);
  /// Applies RoPE to a head of `2 * half` numbers, and scales it. `rotation` has `half` cosines,
  /// and then as many sines.
  void (*rotate)(float* head, const float* rotation, std::int64_t half, float scale);
  /// Replaces each `gate[i]` with `silu(gate[i]) * up[i]`.
  void (*swiglu)(float* gate, const float* up, std::int64_t count);
  /// Rounds to the nearest bf16 numbers.
  void (*narrow)(const float* in, std::int64_t count, std::uint16_t* out);
  /// Sets `odds[i]` to `exp((logits[i] - top) * scale)` and `sums[i]` to the sum of the odds of
  /// strip `i`, and returns `top`, the greatest logit. Padding must be minus infinity.
  float (*exponentiate)(const float* logits, std::int64_t strips, float scale, float* odds,
                        float* sums);
};

// Only a CPU that has the instruction set may call these; see `usable_kernels`.
Kernels portable_kernels();
Kernels avx2_kernels();
Kernels avx512_kernels();
void multiply_by_avx512_bf16(const Product& product);
void multiply_by_amx(const Product& product);

}  // namespace rlrun::rl::cpu
