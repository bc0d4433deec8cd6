// `rlrun dashboard`.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

struct DashboardRequest {
  std::string folder;  ///< In place of a cluster.
  std::uint16_t port = 0;
};

/// Until a signal ends the process.
void serve_dashboard(const Wanted& wanted, const DashboardRequest& request);

}  // namespace rlrun::cli
