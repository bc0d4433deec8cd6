#pragma once

#include <chrono>

namespace rlrun {

using Duration = std::chrono::nanoseconds;
inline constexpr Duration forever = Duration::max();

}  // namespace rlrun
