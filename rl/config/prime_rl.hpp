// Compatibility with prime-rl's config files, in both their older and their newer key names.
#pragma once

#include <string>
#include <vector>

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// Renames prime-rl's keys to rlrun's, and drops those that do not affect the result. Throws for a
/// key that would affect it and that rlrun does not support. Returns notes for the user.
std::vector<std::string> accept_prime_rl(Settings& settings, Kind kind);

}  // namespace rlrun::rl
