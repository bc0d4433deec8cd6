// Where a run's roles go, and on what terms.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/config.hpp>

#include <string>
#include <vector>

namespace rlrun::rl {

/// Throws for a name that is none of the four.
const RoleConfig& role_named(const Roles& roles, const std::string& name);

/// What each role needs in all, and last the servers. That is at least one CPU.
std::vector<Resources> bundles_for(const Config& config);

/// Each `max_restarts` of a run's settings is a budget for one hour.
Supervisor hourly_supervisor(std::int64_t max_restarts, Restart strategy = Restart::one_for_one);

class RolePlacement {
 public:
  /// If `reserved`, all roles get their resources at once, in one placement group. Runs that share
  /// a cluster could otherwise each hold a part of what the others wait for.
  RolePlacement(const Config& config, bool reserved);

  /// False while the run queues for its reservation.
  [[nodiscard]] bool is_ready_within(Duration limit) const;
  /// For a role, or for "inference".
  [[nodiscard]] Where of(const std::string& role) const;
  /// With a new supervisor.
  [[nodiscard]] Options options_for(const std::string& role) const;

 private:
  const Config& config_;
  PlacementGroup group_;
};

}  // namespace rlrun::rl
