// Tab completion for bash, zsh and `rlrun shell`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// Returns the completions of the last of `words`. It asks the cluster for names, and silently
/// returns none if the cluster cannot be reached.
std::vector<std::string> complete(const CLI::App& app, Wanted wanted,
                                  const std::vector<std::string>& words);

}  // namespace rlrun::cli
