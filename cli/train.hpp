// `rlrun train`
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

/// Replaces this process with the second executable, so that `rlrun` never loads LibTorch.
[[noreturn]] void become_trainer(std::vector<std::string> arguments);

}  // namespace rlrun::cli
