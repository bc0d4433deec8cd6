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

  /// Waits for the trainers to start. If `may_be_stopped` is true, a request to stop the run ends
  /// the wait early, and the result is then false.
  bool await_start(const Group<Trainer>& trainers, bool may_be_stopped);
  /// Restores the trainers from `state`. It also gives them new channels for collective operations,
  /// so that they cannot receive a message that was sent before the restore.
  void load(const Group<Trainer>& trainers, const TrainerState& state);

 private:
  const RoleConfig& role_;
  const Session& session_;
  RolePlacement& placement_;
  detail::ProcessGroupPost inboxes_;
};

}  // namespace rlrun::rl
