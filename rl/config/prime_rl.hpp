// prime-rl's files, in its earlier and its later spelling.
#pragma once

#include <string>
#include <vector>

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// Renames its keys to ours, and drops those that do not change the result. Throws for one that
/// would, and that rlrun cannot honour. Returns what the user should be told.
std::vector<std::string> accept_prime_rl(Settings& settings, Kind kind);

}  // namespace rlrun::rl
