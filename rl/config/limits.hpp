// The upper limits that several settings share.
#pragma once

#include <cstdint>

namespace rlrun::rl {

inline constexpr std::int64_t kMaxSteps = 1'000'000'000;
inline constexpr std::int64_t kMaxBatch = 65536;
inline constexpr std::int64_t kMaxTokens = 1 << 20;
inline constexpr double kMaxSeconds = 1e7;

}  // namespace rlrun::rl
