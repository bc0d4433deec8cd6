// `rlrun shell`, which reads and runs rlrun commands, interactively or from a script.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace CLI {
class App;
}

namespace rlrun::cli {

/// Runs the shell and returns its exit status. On a terminal it is interactive. Any other input is
/// a script, which ends at its first failing command, with that command's status.
int run_shell(const CLI::App& app, const Wanted& wanted);

}  // namespace rlrun::cli
