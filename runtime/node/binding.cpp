#include "runtime/node/binding.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace rlrun::node {
namespace {

/// One set covers only 1,024 cores.
constexpr std::size_t kSets = 16;
constexpr std::size_t kBytes = kSets * sizeof(cpu_set_t);

/// A preference, not a limit: a full node must not be the end of the worker.
bool prefer_memory_of(unsigned node) {
  constexpr unsigned kBits = sizeof(unsigned long) * CHAR_BIT;
  std::array<unsigned long, 16> nodes{};
  int policy = MPOL_DEFAULT;
  // A policy that the job was started with is the user's choice.
  if (syscall(SYS_get_mempolicy, &policy, nullptr, 0, nullptr, 0) != 0 || policy != MPOL_DEFAULT ||
      node >= nodes.size() * kBits) {
    return false;
  }
  nodes.at(node / kBits) = 1UL << (node % kBits);
  return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes.data(), nodes.size() * kBits + 1) == 0;
}

}  // namespace

Binding::Binding(const std::vector<placement::Gpu>& gpus, double cpus) : before_(kSets) {
  if (gpus.empty() || sched_getaffinity(0, kBytes, before_.data()) != 0) return;
  std::vector<cpu_set_t> near(kSets);
  for (const placement::Gpu& gpu : gpus) {
    for (const unsigned core : gpu.cores) {
      if (CPU_ISSET_S(core, kBytes, before_.data())) CPU_SET_S(core, kBytes, near.data());
    }
  }
  if (CPU_COUNT_S(kBytes, near.data()) < std::max(cpus, 1.0)) return;
  cores_bound_ = sched_setaffinity(0, kBytes, near.data()) == 0;
  const auto node = gpus.front().memory_node;
  const bool share_one =
      std::ranges::all_of(gpus, [&](const auto& gpu) { return gpu.memory_node == node; });
  memory_bound_ = node && share_one && prefer_memory_of(*node);
}

Binding::~Binding() {
  if (cores_bound_) sched_setaffinity(0, kBytes, before_.data());
  if (memory_bound_) syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
}

}  // namespace rlrun::node
