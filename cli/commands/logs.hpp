// `rlrun logs`.
#pragma once

#include "cli/inspect/cluster.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::cli {

struct LogRequest {
  logs::Query query;
  bool follow = false;
  bool with_times = false;
};

/// Through the head while the cluster runs, and else from its files.
void print_logs(const Wanted& wanted, const LogRequest& request);

}  // namespace rlrun::cli
