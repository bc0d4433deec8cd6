// The cluster's settings.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "placement/pools.hpp"
#include "runtime/link/links.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::head {

/// The settings and callbacks with which a launcher starts the head.
struct ClusterSpec {
  ClusterId id{};
  std::string name;
  Address head{};
  Duration node_timeout{};
  /// The number of nodes that must join before any resource request can be refused as infeasible.
  std::size_t expected_nodes = 1;
  int pid = 0;
  std::string last_head{};  ///< How the previous head process ended; empty if there was none.
  std::vector<placement::Pool> pools{};
  int launcher_pid = 0;
  Action on_down{};  ///< Asks the launcher to shut the cluster down.
  std::filesystem::path log_folder{};
  std::string job{};  ///< The Slurm job id, if any.
  /// How long a resource request that needs a lost node waits for that node to rejoin.
  Duration join_timeout{};
  /// Returns the last time that the daemon on the head's node answered a heartbeat on the head's
  /// behalf. The daemon does that while the head process is suspended. See `Membership`.
  std::function<TimePoint()> last_vouched = [] { return TimePoint{}; };
  std::function<void(logs::Entry)> log = [](const logs::Entry&) {};
};

}  // namespace rlrun::head
