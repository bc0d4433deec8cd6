#include "base/os/affinity.hpp"

#include <sched.h>

#include <array>

#include "base/os/fd.hpp"

namespace rlrun {
namespace {

/// An affinity mask made of several `cpu_set_t`, since one covers only 1,024 CPUs.
using CpuMask = std::array<cpu_set_t, 16>;

}  // namespace

std::set<unsigned> cpus_of(pid_t thread) {
  CpuMask mask{};
  check(sched_getaffinity(thread, sizeof mask, mask.data()), "cannot read this process's CPUs");
  std::set<unsigned> cpus;
  for (unsigned cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.insert(cpu);
  }
  return cpus;
}

bool keep_to_cpus(const std::set<unsigned>& cpus) {
  CpuMask mask{};
  for (const unsigned cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

}  // namespace rlrun
