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
    return {config.roles, config.inference, config.trainer.needs_reference()};
  }
};

/// Returns one placement-group bundle per role, holding that role's total resources, followed by
/// one for the inference servers. If no bundle needs a CPU, the first is given one CPU.
std::vector<Resources> bundles_for(const RoleDemands& demands);

/// Returns a supervisor that allows `max_restarts` within an hour, which is what each role's
/// `max_restarts` setting means.
Supervisor hourly_supervisor(std::int64_t max_restarts, Restart strategy = Restart::one_for_one);

/// Decides where each role's actors run, and with which spawn options.
class RolePlacement {
 public:
  /// If `reserved`, all roles get their resources at once, in one placement group. Otherwise runs
  /// that share a cluster could deadlock, each holding resources that another is waiting for.
  RolePlacement(RoleDemands demands, std::string name_prefix, bool reserved);

  /// Waits up to `limit` for the placement group, if there is one. Returns false if it is still
  /// pending.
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
