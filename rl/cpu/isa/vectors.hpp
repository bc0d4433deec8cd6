// Operations on the vectors of any instruction set.
//
// Each file in this folder is compiled with its own flags, and defines its `Isa` in an anonymous
// namespace. All code here depends on that type, so the linker cannot swap one file's copy for
// another's. An `Isa` has the vector types `Floats`, `Words` and `Halves`, and the functions
// `fma` and `extend`.
#pragma once

#include <array>
#include <utility>

#include "rl/cpu/kernels.hpp"

namespace rlrun::rl::cpu {

template <class Isa>
struct Vectors {
  using Floats = typename Isa::Floats;
  using Words = typename Isa::Words;
  using Halves = typename Isa::Halves;
  static constexpr int kWidth = sizeof(Floats) / sizeof(float);
  static constexpr float kLowest = -__builtin_inff();

  template <class Vector = Floats>
  static Vector load(const void* from) {
    Vector vector;
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
  }
  template <class Vector>
  static void store(void* to, Vector vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
  }
  static Floats floats_of(Words bits) { return __builtin_bit_cast(Floats, bits); }
  static Words bits_of(Floats floats) { return __builtin_bit_cast(Words, floats); }
  static Floats all(float value) { return value - Floats{}; }
  static Floats widen(Halves bf16) { return floats_of(Isa::extend(bf16) << 16); }
  static Floats max(Floats one, Floats other) { return one > other ? one : other; }

  /// Returns the even or the odd lanes of `low` and `high`.
  template <int Odd, int... Lane>
  static Floats every_other(Floats low, Floats high, std::integer_sequence<int, Lane...> /*all*/) {
    return __builtin_shufflevector(low, high, (2 * Lane + Odd)...);
  }
  template <int Odd>
  static Floats every_other(Floats low, Floats high) {
    return every_other<Odd>(low, high, std::make_integer_sequence<int, kWidth>());
  }

  /// Returns the sum of the lanes, in every lane.
  static Floats sum_of(Floats vector) {
#pragma GCC unroll 4
    for (int lanes = kWidth; lanes > 1; lanes /= 2)
      vector = every_other<0>(vector, vector) + every_other<1>(vector, vector);
    return vector;
  }
  /// Returns the greatest lane, in every lane.
  static Floats max_of(Floats vector) {
#pragma GCC unroll 4
    for (int lanes = kWidth; lanes > 1; lanes /= 2)
      vector = max(every_other<0>(vector, vector), every_other<1>(vector, vector));
    return vector;
  }
  /// Returns the sum of each of `Count` vectors, in one lane each.
  template <int Count = kWidth>
  [[gnu::always_inline]] static Floats sums_of(const Floats* vectors) {
    if constexpr (Count == 1) {
      return *vectors;
    } else {
      const Floats low = sums_of<Count / 2>(vectors);
      const Floats high = sums_of<Count / 2>(vectors + Count / 2);
      return every_other<0>(low, high) + every_other<1>(low, high);
    }
  }

  /// Returns e^x to within a few units in the last place, for x up to 87. Below -87 it is 0.
  [[gnu::always_inline]] static Floats exp(Floats x) {
    // Adding this rounds to an integer, which the low bits of the sum then hold.
    constexpr float kRounder = 0x1.8p23F;
    constexpr float kLog2E = 1.44269504F;  // NOLINT(modernize-use-std-numbers)
    // ln 2 in two parts, of which the first has an exact product with any exponent.
    constexpr float kLn2High = 0x1.62e4p-1F;  // NOLINT(modernize-use-std-numbers)
    constexpr float kLn2Low = 0x1.7f7d1cp-20F;
    const Floats rounded = Isa::fma(x, all(kLog2E), all(kRounder));
    const Floats exponent = rounded - kRounder;
    const Floats rest = Isa::fma(exponent, all(-kLn2Low), Isa::fma(exponent, all(-kLn2High), x));
    Floats series = all(1.0F / 5040);
#pragma GCC unroll 8
    for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
      series = Isa::fma(series, rest, all(term));
    const Floats power = floats_of((bits_of(rounded) + 127) << 23);
    return x < -87.0F ? Floats{} : series * power;
  }
};

}  // namespace rlrun::rl::cpu
