// The prompts that the settings name.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// An error names the file and the line of a bad row.
Dataset load_prompts(const Config& config);

}  // namespace rlrun::rl
