#include "runtime/node/workers/numa_binding.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/os/affinity.hpp"

namespace rlrun::node {
namespace {

/// Makes this thread prefer memory of NUMA node `node`, and returns whether it did. It is not a
/// strict binding, so that a full NUMA node does not kill the worker.
bool prefer_memory_of(unsigned node) {
  constexpr unsigned kBits = sizeof(unsigned long) * CHAR_BIT;
  std::array<unsigned long, 16> nodes{};
  int policy = MPOL_DEFAULT;
  // If the job was started with a NUMA memory policy, leave it unchanged: it is the user's choice.
  if (syscall(SYS_get_mempolicy, &policy, nullptr, 0, nullptr, 0) != 0 || policy != MPOL_DEFAULT ||
      node >= nodes.size() * kBits) {
    return false;
  }
  nodes.at(node / kBits) = 1UL << (node % kBits);
  return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes.data(), nodes.size() * kBits + 1) == 0;
}

}  // namespace

NumaBinding::NumaBinding(const std::vector<placement::Gpu>& gpus, double cpus) {
  if (gpus.empty()) return;
  before_ = cpus_of(0);
  std::set<unsigned> near;
  for (const placement::Gpu& gpu : gpus) {
    for (const unsigned core : gpu.cores) {
      if (before_.contains(core)) near.insert(core);
    }
  }
  if (static_cast<double>(near.size()) < std::max(cpus, 1.0)) return;
  cores_bound_ = keep_to_cpus(near);
  const auto node = gpus.front().memory_node;
  const bool share_one =
      std::ranges::all_of(gpus, [&](const auto& gpu) { return gpu.memory_node == node; });
  memory_bound_ = node && share_one && prefer_memory_of(*node);
}

NumaBinding::~NumaBinding() {
  if (cores_bound_) keep_to_cpus(before_);
  if (memory_bound_) syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
}

}  // namespace rlrun::node
