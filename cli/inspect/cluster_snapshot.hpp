// A snapshot of a cluster: the head's status, and what nodes and workers report about themselves.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

struct ClusterSnapshot {
  /// The level of detail of a cluster snapshot. Each level includes the ones before it.
  enum class Depth {
    stores,
    activity,  ///< Also gathers each node's load, and each worker's call counts and running calls.
    timeline,  ///< Also gathers each worker's recent calls.
  };
  /// The maximum number of worker processes that one snapshot queries. It omits the others.
  static constexpr std::size_t kMaxWorkers = 1000;

  ClusterSnapshot(Cluster& cluster, Depth depth);

  /// Returns the name of the actor, task worker or driver with that client id, or "" if unknown.
  [[nodiscard]] std::string name_of(std::uint64_t client) const;

  wire::Kept<wire::Status> status;
  /// The reports from the nodes and workers that replied before the timeout. Object store usage and
  /// load are keyed by node id, and worker activity by the worker's client id.
  std::map<std::uint64_t, wire::Kept<wire::StoreUse>> stores;
  std::map<std::uint64_t, wire::Kept<wire::Load>> loads;
  std::map<std::uint64_t, wire::Kept<wire::Activity>> activities;

 private:
  std::map<std::uint64_t, std::string> names_;
};

/// Returns the driver's display name, such as "driver/3".
std::string name_of(wire::DriverState::Reader driver);

}  // namespace rlrun::cli
