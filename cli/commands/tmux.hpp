// `rlrun logs --tmux`, which follows a cluster's logs in tmux panes.
#pragma once

#include <string>
#include <vector>

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// Opens a tmux session with a pane that follows the log of each pattern, or by default of the
/// drivers and of each role. On a terminal it attaches to the session; otherwise it prints how to.
void open_log_panes(const Wanted& wanted, std::vector<std::string> patterns);

}  // namespace rlrun::cli
