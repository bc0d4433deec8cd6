// Whether a run's present settings may continue from a checkpoint.
#pragma once

#include "rl/config/read_config.hpp"
#include "rl/manifest.hpp"

namespace rlrun::rl {

/// Throws, naming each change that stands in the way. Else it returns the changes, such as
/// "max_steps from 80 to 100". `prompts` is the present feed's fingerprint.
std::vector<std::string> check_resumable(const Manifest& checkpoint, const ResolvedConfig& settings,
                                         const std::string& prompts);

}  // namespace rlrun::rl
