// `rlrun logs --tmux`, which follows a cluster's logs in tmux panes.
#pragma once

#include <string>
#include <vector>

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// Opens a tmux session with one pane per actor name pattern. Each pane follows the logs of the
/// matching actors. By default the drivers and each actor role get a pane, up to six in all. On a
/// terminal it attaches to the session; otherwise it prints the command for attaching.
void open_log_panes(const Wanted& wanted, std::vector<std::string> patterns);

}  // namespace rlrun::cli
