// Builds the head's answer to `rlrun status`.
#pragma once

#include "runtime/head/control/placement_group_manager.hpp"
#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

/// Fills in `status` from the head's tables and the scheduler. The caller must already have filled
/// in its list of nodes.
void write_status(wire::Status::Builder status, const ClusterState& cluster_state,
                  const placement::Scheduler& scheduler,
                  const PlacementGroupManager& placement_groups);

}  // namespace rlrun::head
