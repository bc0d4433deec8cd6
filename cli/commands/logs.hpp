// `rlrun logs`, which prints a cluster's log.
#pragma once

#include "cli/inspect/cluster.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::cli {

/// The flags and arguments of `rlrun logs`.
struct LogRequest {
  logs::Query query;
  bool follow = false;
  bool with_times = false;
};

/// Prints a cluster's log. It is read through the head while the cluster runs, and otherwise from
/// the log files.
void print_logs(const Wanted& wanted, const LogRequest& request);

}  // namespace rlrun::cli
