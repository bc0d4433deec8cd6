#include <immintrin.h>

#include "rl/cpu/isa/rows.hpp"

namespace rlrun::rl::cpu {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(32)]] = float;
  using Words [[gnu::vector_size(32)]] = Word;
  using Halves [[gnu::vector_size(16)]] = std::uint16_t;

  static Floats fma(Floats one, Floats other, Floats sum) {
    return _mm256_fmadd_ps(one, other, sum);
  }
  static Words extend(Halves halves) { return Words(_mm256_cvtepu16_epi32(__m128i(halves))); }
};

}  // namespace

Kernels avx2_kernels() { return kernels_of<Isa, 6, 2>("avx2"); }

}  // namespace rlrun::rl::cpu
