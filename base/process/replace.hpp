#pragma once

#include <string>
#include <vector>

namespace rlrun {

/// Replaces this process with a program, which is looked up in PATH. Throws if it cannot be run.
[[noreturn]] void replace_process(std::vector<std::string> arguments);

}  // namespace rlrun
