#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>
#include <rlrun/session.hpp>

#include "rl/config/role_placement.hpp"

namespace rlrun::rl {

/// Manages the trainers' process group from the driver. It waits for the ranks to start, and owns
/// the channels through which they exchange tensors.
class TrainerGroup {
 public:
  /// All arguments must outlive this object.
  TrainerGroup(const RoleConfig& role, const Session& session, RolePlacement& placement)
      : role_(role), session_(session), placement_(placement) {}

  /// Waits for the trainers to start. If `may_be_stopped`, it returns false when a stop request
  /// comes first.
  bool await_start(const Group<Trainer>& trainers, bool may_be_stopped);
  /// Loads `state` into the trainers. They get new channels for their collectives, so that no
  /// message from before the restore reaches them.
  void load(const Group<Trainer>& trainers, const TrainerState& state);

 private:
  const RoleConfig& role_;
  const Session& session_;
  RolePlacement& placement_;
  detail::ProcessGroupPost inboxes_;
};

}  // namespace rlrun::rl
