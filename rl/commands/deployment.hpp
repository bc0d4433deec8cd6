// How a job's nodes and GPUs are divided among a run's roles.
#pragma once

#include "rl/config/job.hpp"
#include "rl/config/role_placement.hpp"

namespace rlrun::rl {

/// Fills in defaults for the settings of each role (trainer, rollout and so on) that the user has
/// left out. `has_kinds` says whether the job has separate training and inference nodes. If so,
/// trainers default to the training nodes, and inference engines to the inference nodes.
void suggest_roles(RawConfig& given, const JobConfig& job, bool has_kinds);

/// Throws if the roles need more GPUs than their nodes have.
void check_room(const RoleDemands& demands, Kind kind, const JobConfig& job, bool has_kinds);

}  // namespace rlrun::rl
