// One token's attention, with an online softmax over one vector of keys at a time. The vectors
// always begin at the sequence's first token, so prefill and decoding give the same bits.
#pragma once

#include "rl/cpu/isa/vectors.hpp"

namespace rlrun::rl::cpu {

/// `Stored` is the type of the KV cache's numbers: `float`, or `std::uint16_t` for bf16.
template <class Isa, class Stored>
class PagedAttention : Vectors<Isa> {
  using V = Vectors<Isa>;
  using typename V::Floats;
  using V::kWidth;
  /// For each of a vector of tokens, one head's key, which is followed by its value.
  using Tokens = std::array<const float*, kWidth>;

  /// Prefetches the next tokens' keys and values. A sequence's blocks lie far apart, so the CPU
  /// cannot foresee them, and asking for all at once would stall it.
  struct Prefetcher {
    void advance() {
      for (const std::int64_t end = lane + pace; lane < end && lane < kWidth; ++lane) {
        for (std::int64_t at = 0; at < size; at += 64 / sizeof(Stored))
          __builtin_prefetch(tokens[lane] + at, 0, 2);
      }
    }

    std::array<const Stored*, kWidth> tokens;
    std::int64_t size;
    std::int64_t pace;
    std::int64_t lane = 0;
  };

 public:
  static void attend(const Attention& task) {
    const std::int64_t stride = task.head_stride;
    const std::int64_t group = task.heads / task.kv_heads;
    // Each head has a vector with its greatest score, and one with its sums of weights.
    float* const states = task.scratch;
    for (std::int64_t head = 0; head < task.heads; ++head) {
      V::store(states + 2 * head * kWidth, V::all(V::kLowest));
      V::store(states + (2 * head + 1) * kWidth, Floats{});
    }
    __builtin_memset(task.out, 0, task.heads * stride * sizeof(float));
    const std::int64_t steps = 2 * group * stride / kWidth;
    Prefetcher ahead{addresses_of(task, 0, 0), 2 * stride, (kWidth + steps - 1) / steps};
    for (std::int64_t first = 0; first < task.length; first += kWidth) {
      Floats mask{};
      for (std::int64_t lane = task.length - first; lane < kWidth; ++lane) mask[lane] = V::kLowest;
      for (std::int64_t kv_head = 0; kv_head < task.kv_heads; ++kv_head) {
        const Tokens tokens = widened(task, ahead.tokens);
        ahead.tokens = kv_head + 1 < task.kv_heads ? addresses_of(task, first, kv_head + 1)
                                                   : addresses_of(task, first + kWidth, 0);
        ahead.lane = 0;
        for (std::int64_t head = kv_head * group; head < (kv_head + 1) * group; ++head) {
          const Floats scores =
              scores_of(task.queries + head * stride, tokens, stride, ahead) + mask;
          mix(scores, tokens, stride, states + 2 * head * kWidth, task.out + head * stride, ahead);
        }
      }
    }
    for (std::int64_t head = 0; head < task.heads; ++head) {
      const Floats factor = 1.0F / V::sum_of(V::load(states + (2 * head + 1) * kWidth));
      float* const out = task.out + head * stride;
      for (std::int64_t at = 0; at < stride; at += kWidth)
        V::store(out + at, V::load(out + at) * factor);
    }
  }

 private:
  /// Positions past the sequence's end get its last token.
  static std::array<const Stored*, kWidth> addresses_of(const Attention& task, std::int64_t first,
                                                        std::int64_t kv_head) {
    std::array<const Stored*, kWidth> addresses{};
    for (std::int64_t lane = 0; lane < kWidth; ++lane) {
      const std::int64_t position = first + lane < task.length ? first + lane : task.length - 1;
      const auto block = static_cast<std::uint32_t>(task.path[position]);
      addresses[lane] = reinterpret_cast<const Stored*>(task.chunks[block / kChunkBlocks]) +
                        (block % kChunkBlocks * task.kv_heads + kv_head) * 2 * task.head_stride;
    }
    return addresses;
  }

  static Tokens widened(const Attention& task, const std::array<const Stored*, kWidth>& stored) {
    if constexpr (sizeof(Stored) == sizeof(float)) {
      return stored;
    } else {
      const std::int64_t size = 2 * task.head_stride;
      Tokens tokens{};
      for (std::int64_t lane = 0; lane < kWidth; ++lane) {
        float* const wide = task.scratch + 2 * task.heads * kWidth + lane * size;
        for (std::int64_t at = 0; at < size; at += kWidth)
          V::store(wide + at, V::widen(V::template load<typename V::Halves>(stored[lane] + at)));
        tokens[lane] = wide;
      }
      return tokens;
    }
  }

  [[gnu::always_inline]] static Floats scores_of(const float* query, const Tokens& tokens,
                                                 std::int64_t stride, Prefetcher& ahead) {
    std::array<Floats, kWidth> products{};
    for (std::int64_t at = 0; at < stride; at += kWidth) {
      ahead.advance();
      const Floats part = V::load(query + at);
#pragma GCC unroll 16
      for (int lane = 0; lane < kWidth; ++lane)
        products[lane] = Isa::fma(part, V::load(tokens[lane] + at), products[lane]);
    }
    return V::sums_of(products.data());
  }

  static void mix(Floats scores, const Tokens& tokens, std::int64_t stride, float* state,
                  float* out, Prefetcher& ahead) {
    const Floats top = V::max(V::max_of(scores), V::load(state));
    const Floats decay = V::exp(V::load(state) - top);
    const Floats weights = V::exp(scores - top);
    V::store(state, top);
    V::store(state + kWidth, Isa::fma(V::load(state + kWidth), decay, weights));
    for (std::int64_t at = 0; at < stride; at += kWidth) {
      ahead.advance();
      std::array<Floats, 2> sums{V::load(out + at) * decay, Floats{}};
#pragma GCC unroll 16
      for (int lane = 0; lane < kWidth; ++lane) {
        sums[lane % 2] =
            Isa::fma(V::all(weights[lane]), V::load(tokens[lane] + stride + at), sums[lane % 2]);
      }
      V::store(out + at, sums[0] + sums[1]);
    }
  }
};

}  // namespace rlrun::rl::cpu
