// How a job's nodes and GPUs are divided among a run's roles.
#pragma once

#include "rl/config/job.hpp"
#include "rl/config/role_placement.hpp"

namespace rlrun::rl {

/// Sets defaults for the role settings that the user has left out. If `has_kinds`, the job has
/// separate training and inference nodes; by default, trainers then run on the training nodes and
/// inference engines on the inference nodes.
void suggest_roles(RawConfig& given, const Job& job, bool has_kinds);

/// Throws if the roles need more GPUs than their nodes have.
void check_room(const RoleDemands& demands, Kind kind, const Job& job, bool has_kinds);

}  // namespace rlrun::rl
