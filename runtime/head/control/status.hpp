// All that `rlrun status` learns from the head.
#pragma once

#include "runtime/head/control/actor_scheduler.hpp"

namespace rlrun::head {

/// For a status that has its nodes already.
void write_status(wire::Status::Builder status, const ClusterState& cluster_state,
                  ActorScheduler& actor_scheduler);

}  // namespace rlrun::head
