// `rlrun shell`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// On a terminal it prompts. Any other input is a script, whose first failure ends it with that
/// command's status.
int run_shell(const CLI::App& app, const Wanted& wanted);

}  // namespace rlrun::cli
