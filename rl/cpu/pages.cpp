#include "rl/cpu/pages.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

namespace rlrun::rl::cpu {

Pages::Pages(std::int64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Error(fmt::format("the engine cannot allocate {} bytes", bytes));
  memory_.reset(start, [bytes](void* own) { munmap(own, bytes); });
  madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace rlrun::rl::cpu
