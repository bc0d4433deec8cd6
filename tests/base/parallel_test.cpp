#include "base/parallel.hpp"

#include <mutex>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Parallel, TheRangesCoverEachByteOnce) {
  constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
  for (const std::size_t bytes : {std::size_t{0}, 16 * kMebibyte - 1, 16 * kMebibyte,
                                  16 * kMebibyte + 1, 999 * kMebibyte + 5}) {
    std::mutex mutex;
    std::multimap<std::size_t, std::size_t> ranges;
    for_each_range(bytes, [&](std::size_t first, std::size_t end) {
      const std::lock_guard lock(mutex);
      ranges.emplace(first, end);
    });
    std::size_t covered = 0;
    for (const auto& [first, end] : ranges) {
      EXPECT_EQ(first, std::exchange(covered, end));
      EXPECT_EQ(first % (2 * kMebibyte), 0);
    }
    EXPECT_EQ(covered, bytes);
  }
}

}  // namespace
}  // namespace rlrun::test
