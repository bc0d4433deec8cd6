// The placement, resources and supervision of a run's roles.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/config.hpp>

#include <string>
#include <vector>

namespace rlrun::rl {

/// Returns a role's settings. Throws unless `name` is trainer, rollout, reward or reference.
const RoleConfig& role_named(const Roles& roles, const std::string& name);

/// The settings that decide which actors and servers a run has, and their resources.
struct RoleDemands {
  Roles roles{};
  InferenceConfig inference{};
  bool needs_reference = false;

  static RoleDemands of(const Config& config) {
    return {config.roles, config.inference, config.trainer.needs_reference_actors()};
  }
};

/// Returns one placement-group bundle with the total resources of each role (trainer, rollout and
/// so on), then one for the inference servers. If no bundle needs a CPU, the first gets one CPU.
std::vector<Resources> bundles_for(const RoleDemands& demands);

/// Returns a supervisor that restarts its actors at most `max_restarts` times per hour.
Supervisor hourly_supervisor(std::int64_t max_restarts, Restart strategy = Restart::one_for_one);

/// Decides where each role's actors run, and with which spawn options.
class RolePlacement {
 public:
  /// If `reserved` is true, one placement group reserves the resources of all the run's actors
  /// atomically. This prevents a deadlock between runs that share a cluster, in which each holds
  /// resources that another is waiting for.
  RolePlacement(RoleDemands demands, std::string name_prefix, bool reserved);

  /// Waits up to `limit` for the run's placement group, if it has one, to be scheduled. Returns
  /// false on timeout.
  [[nodiscard]] bool is_ready_within(Duration limit) const;
  /// Returns the placement of a role, or of the inference servers for "inference".
  [[nodiscard]] Where of(const std::string& role) const;
  /// Returns the spawn options of a role, with a new supervisor.
  [[nodiscard]] Options options_for(const std::string& role) const;

 private:
  RoleDemands demands_;
  std::string name_prefix_;
  PlacementGroup group_;
};

}  // namespace rlrun::rl
