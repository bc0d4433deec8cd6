// The times on which the head and the nodes must agree.
#pragma once

#include <chrono>

namespace rlrun::wire {

/// How long the holds of a dead process or a lost node stay, for the refs that it had sent.
inline constexpr std::chrono::seconds kGraceAfterDeath{2};

}  // namespace rlrun::wire
