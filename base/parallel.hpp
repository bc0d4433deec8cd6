// Work on large ranges of memory, for which one core is too slow.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace rlrun {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20U;

/// Calls `work(first, end)` for ranges that together cover [0, `bytes`), and waits for all. Each
/// begins at a multiple of `kHugePage`. From 16 MiB on, up to eight threads share them. `work` must
/// not throw.
void for_each_range(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work);

void copy_in_parallel(std::span<const std::byte> from, std::span<std::byte> into);

}  // namespace rlrun
