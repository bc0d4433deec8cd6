// `rlrun dashboard`, which serves a web page that shows a cluster or a training run.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// The flags and arguments of `rlrun dashboard`.
struct DashboardRequest {
  /// The folder of the training run to show. If it is empty, the dashboard shows a cluster.
  std::string folder;
  std::uint16_t port = 0;
};

/// Serves the dashboard on loopback until a signal ends the process.
void serve_dashboard(const Wanted& wanted, const DashboardRequest& request);

}  // namespace rlrun::cli
