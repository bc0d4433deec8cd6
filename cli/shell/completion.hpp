// What may come next on a command line, for bash, zsh and `rlrun shell`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// The words that the last of `words` may become. It asks the cluster for names, and says nothing
/// if that cannot be reached.
std::vector<std::string> complete(const CLI::App& app, Wanted wanted,
                                  const std::vector<std::string>& words);

}  // namespace rlrun::cli
