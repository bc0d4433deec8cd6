// Builds the head's answer to `rlrun status`.
#pragma once

#include "runtime/head/control/actor_scheduler.hpp"

namespace rlrun::head {

/// Fills in the rest of `status`, whose node list must already be written.
void write_status(wire::Status::Builder status, const ClusterState& cluster_state,
                  ActorScheduler& actor_scheduler);

}  // namespace rlrun::head
