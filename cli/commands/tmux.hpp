// `rlrun logs --tmux`.
#pragma once

#include <string>
#include <vector>

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// A pane for each pattern; without any, for the drivers and for each role. On a terminal it shows
/// them, and else it says how to.
void open_log_panes(const Wanted& wanted, std::vector<std::string> patterns);

}  // namespace rlrun::cli
