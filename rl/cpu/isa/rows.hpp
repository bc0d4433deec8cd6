// The kernels that work along one row, and the table of all kernels of an instruction set.
#pragma once

#include "rl/cpu/isa/attention.hpp"
#include "rl/cpu/isa/products.hpp"

namespace rlrun::rl::cpu {

template <class Isa>
struct RowKernels : Vectors<Isa> {
  using V = Vectors<Isa>;
  using typename V::Floats;
  using V::kWidth;

  static void add(float* sums, const float* addend, std::int64_t count) {
    for (std::int64_t at = 0; at < count; at += kWidth)
      V::store(sums + at, V::load(sums + at) + V::load(addend + at));
  }

  static void normalize(const float* in, const float* scale, std::int64_t count, float epsilon,
                        float* out) {
    Floats squares{};
    for (std::int64_t at = 0; at < count; at += kWidth)
      squares = Isa::fma(V::load(in + at), V::load(in + at), squares);
    const float mean = V::sum_of(squares)[0] / static_cast<float>(count);
    const float factor = 1 / __builtin_sqrtf(mean + epsilon);
    for (std::int64_t at = 0; at < count; at += kWidth)
      V::store(out + at, V::load(in + at) * factor * V::load(scale + at));
  }

  static void rotate(float* head, const float* rotation, std::int64_t half, float scale) {
    const auto rotate_at = [&]<class Number>(std::int64_t at) {
      const auto low = V::template load<Number>(head + at) * scale;
      const auto high = V::template load<Number>(head + half + at) * scale;
      const auto cosine = V::template load<Number>(rotation + at);
      const auto sine = V::template load<Number>(rotation + half + at);
      V::store(head + at, low * cosine - high * sine);
      V::store(head + half + at, high * cosine + low * sine);
    };
    std::int64_t at = 0;
    for (; at + kWidth <= half; at += kWidth) rotate_at.template operator()<Floats>(at);
    for (; at < half; ++at) rotate_at.template operator()<float>(at);
  }

  static void swiglu(float* gate, const float* up, std::int64_t count) {
    for (std::int64_t at = 0; at < count; at += kWidth) {
      const Floats x = V::load(gate + at);
      const Floats odds = V::exp(-V::max(V::all(-87), x));
      V::store(gate + at, x / (1.0F + odds) * V::load(up + at));
    }
  }

  static void narrow(const float* in, std::int64_t count, std::uint16_t* out) {
    for (std::int64_t at = 0; at < count; at += kWidth) {
      const auto bits = V::bits_of(V::load(in + at));
      const auto rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
      V::store(out + at, __builtin_convertvector(rounded, typename V::Halves));
    }
  }

  static float exponentiate(const float* logits, std::int64_t strips, float scale, float* odds,
                            float* sums) {
    Floats top = V::all(V::kLowest);
    for (std::int64_t at = 0; at < strips * kStripColumns; at += kWidth)
      top = V::max(V::load(logits + at), top);
    top = V::max_of(top);
    for (std::int64_t strip = 0; strip < strips; ++strip) {
      Floats sum{};
      for (std::int64_t at = strip * kStripColumns; at < (strip + 1) * kStripColumns;
           at += kWidth) {
        const Floats own = V::exp((V::load(logits + at) - top) * scale);
        V::store(odds + at, own);
        sum += own;
      }
      sums[strip] = V::sum_of(sum)[0];
    }
    return top[0];
  }
};

/// A tile of `Rows` rows and `Columns` vectors must fit in the registers.
template <class Isa, int Rows, int Columns>
Kernels kernels_of(const char* name) {
  using Row = RowKernels<Isa>;
  return {name,
          TiledProduct<Fp32Step<Isa>, Rows, Columns>::multiply,
          TiledProduct<WideningStep<Isa>, Rows * 2 / 3, Columns>::multiply,
          PagedAttention<Isa, float>::attend,
          PagedAttention<Isa, std::uint16_t>::attend,
          Row::add,
          Row::normalize,
          Row::rotate,
          Row::swiglu,
          Row::narrow,
          Row::exponentiate};
}

}  // namespace rlrun::rl::cpu
