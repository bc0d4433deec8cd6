// What a cluster's processes say of themselves, gathered once.
#pragma once

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

struct ClusterSnapshot {
  enum class Depth {
    stores,
    activity,  ///< With each node's load, and each worker's calls.
    timeline,  ///< With each worker's last calls too.
  };
  /// Of the workers, only this many are asked.
  static constexpr std::size_t kMaxWorkers = 1000;

  ClusterSnapshot(Cluster& cluster, Depth depth);

  /// Of an actor, a worker for tasks or a driver, by its client's id.
  [[nodiscard]] std::string name_of(std::uint64_t client) const;

  wire::Kept<wire::Status> status;
  /// Those that did not answer in time are left out. The first two are by node, the last by client.
  std::map<std::uint64_t, wire::Kept<wire::StoreUse>> stores;
  std::map<std::uint64_t, wire::Kept<wire::Load>> loads;
  std::map<std::uint64_t, wire::Kept<wire::Activity>> activities;

 private:
  std::map<std::uint64_t, std::string> names_;
};

/// Such as "driver/3".
std::string name_of(wire::DriverState::Reader driver);

}  // namespace rlrun::cli
