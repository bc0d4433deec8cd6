#include "base/parallel.hpp"

#include <atomic>
#include <vector>

#include "base/os/affinity.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"

namespace rlrun {

void for_each_range(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t kLeastForAThread = 4 * kHugePage;
  constexpr std::size_t kMaxThreads = 8;
  if (bytes < 2 * kLeastForAThread) return work(0, bytes);
  const std::size_t threads = std::min({bytes / kLeastForAThread, cpus_of(0).size(), kMaxThreads});
  // The ranges are as large as they can be, since memcpy bypasses the cache only for large ones.
  const std::size_t size = (bytes / threads / kHugePage + 1) * kHugePage;
  std::atomic<std::size_t> next = 0;
  const auto take_ranges = [&] {
    for (std::size_t first = next.fetch_add(size); first < bytes; first = next.fetch_add(size))
      work(first, std::min(first + size, bytes));
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < threads)
      helpers.push_back(start_quiet_thread("rlrun-memory", take_ranges));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do it all
  }
  take_ranges();
}

void copy_in_parallel(std::span<const std::byte> from, std::span<std::byte> into) {
  for_each_range(from.size(), [&](std::size_t first, std::size_t end) {
    copy_bytes(from.subspan(first, end - first), into.subspan(first));
  });
}

}  // namespace rlrun
