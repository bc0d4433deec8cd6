#include "rl/cpu/instruction_sets.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace rlrun::rl::cpu {
namespace {

#ifdef __x86_64__
/// Asks Linux for the use of AMX's registers, which it grants from 5.16 on if the CPU has them.
bool may_use_amx() {
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
#endif

std::vector<Kernels> find_kernels() {
  std::vector<Kernels> all{portable_kernels()};
#ifdef __x86_64__
  const auto add_variant = [&](const char* name, void (*multiply_bf16)(const Product&)) {
    all.push_back(all.back());
    all.back().name = name;
    all.back().multiply_bf16 = multiply_bf16;
  };
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return all;
  all.push_back(avx2_kernels());
  if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq")) return all;
  all.push_back(avx512_kernels());
  if (!__builtin_cpu_supports("avx512bf16")) return all;
  add_variant("avx512_bf16", multiply_by_avx512_bf16);
  if (may_use_amx()) add_variant("amx", multiply_by_amx);
#endif
  return all;
}

}  // namespace

const std::vector<Kernels>& usable_kernels() {
  static const std::vector<Kernels> kAll = find_kernels();
  return kAll;
}

}  // namespace rlrun::rl::cpu
