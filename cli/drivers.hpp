// Commands that are drivers, such as `rlrun train`.
#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

bool is_driver(const std::string& command);

/// `arguments` begin with such a command. Its own executable replaces this process, so that `rlrun`
/// never loads LibTorch, and no worker loads the daemon's libraries.
[[noreturn]] void become_driver(std::vector<std::string> arguments);

}  // namespace rlrun::cli
