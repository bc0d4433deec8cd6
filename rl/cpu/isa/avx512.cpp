#include <immintrin.h>

#include "rl/cpu/isa/rows.hpp"

namespace rlrun::rl::cpu {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(64)]] = float;
  using Words [[gnu::vector_size(64)]] = Word;
  using Halves [[gnu::vector_size(32)]] = std::uint16_t;

  static Floats fma(Floats one, Floats other, Floats sum) {
    return _mm512_fmadd_ps(one, other, sum);
  }
  static Words extend(Halves halves) {
    return Words(_mm512_maskz_cvtepu16_epi32(0xFFFF, __m256i(halves)));
  }
};

struct Bf16Step : Vectors<Isa> {
  static Floats add(Floats sum, Words row, Words column) {
    // An intrinsic would need a flag that lets the compiler use the instruction in the whole file.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(row), "v"(column));
    return sum;
  }
};

}  // namespace

Kernels avx512_kernels() { return kernels_of<Isa, 6, 4>("avx512"); }

void multiply_by_avx512_bf16(const Product& product) {
  TiledProduct<Bf16Step, 6, 4>::multiply(product);
}

}  // namespace rlrun::rl::cpu
