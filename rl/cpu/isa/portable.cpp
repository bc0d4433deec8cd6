// The kernels for any CPU, in vectors of 128 bits.
#include "rl/cpu/isa/rows.hpp"

namespace rlrun::rl::cpu {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(16)]] = float;
  using Words [[gnu::vector_size(16)]] = Word;
  using Halves [[gnu::vector_size(8)]] = std::uint16_t;

  static Floats fma(Floats one, Floats other, Floats sum) { return one * other + sum; }
  static Words extend(Halves halves) { return __builtin_convertvector(halves, Words); }
};

}  // namespace

Kernels portable_kernels() { return kernels_of<Isa, 3, 4>("portable"); }

}  // namespace rlrun::rl::cpu
