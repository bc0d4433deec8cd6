// `rlrun dashboard`, which serves a web page that shows a cluster or a training run.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// The flags and arguments of `rlrun dashboard`.
struct DashboardRequest {
  std::string folder;  ///< A run's folder to show instead of a cluster, if not empty.
  std::uint16_t port = 0;
};

/// Serves the dashboard on loopback until a signal ends the process.
void serve_dashboard(const Wanted& wanted, const DashboardRequest& request);

}  // namespace rlrun::cli
