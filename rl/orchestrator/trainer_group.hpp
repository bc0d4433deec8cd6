#pragma once

#include <rlrun/session.hpp>

#include "rl/config/role_placement.hpp"
#include "rl/orchestrator/elastic_trainers.hpp"

namespace rlrun::rl {

/// Manages the trainers' process group from the driver. It waits for the ranks to start, and owns
/// the channels through which they exchange tensors.
class TrainerGroup {
 public:
  /// A callback for each change in the number of trainers.
  using OnResize = std::function<void(std::size_t was, std::size_t is)>;

  /// All arguments must outlive this object.
  TrainerGroup(const RoleConfig& role, const Session& session, RolePlacement& placement)
      : role_(role), session_(session), placement_(placement) {}

  /// Lets `await_start` replace the hired trainers with fewer or more.
  void make_elastic(ElasticTrainers elastic, OnResize on_resize);
  /// Returns whether the next `await_start` will replace the trainers with more.
  bool decide_to_grow();

  /// Waits for the trainers to start, and returns handles whose calls throw `Restarted` once a
  /// trainer's current process has died. With ordinary handles, a trainer killed between two calls
  /// would restart without its state, unnoticed. If `may_be_stopped` is true, a request to stop the
  /// run ends the wait early, and nothing is returned.
  std::optional<Group<Trainer>> await_start(const Group<Trainer>& hired, bool may_be_stopped);
  /// Restores the trainers from `state`. It also gives them new channels for collective operations,
  /// so that they cannot receive a message that was sent before the restore.
  void load(const Group<Trainer>& trainers, const TrainerState& state);

 private:
  [[nodiscard]] bool must_regroup() const;
  /// Returns false if a stop request or the loss of a node has ended the wait.
  [[nodiscard]] bool ping(const Group<Trainer>& trainers, bool may_be_stopped) const;

  const RoleConfig& role_;
  const Session& session_;
  RolePlacement& placement_;
  detail::ProcessGroupPost inboxes_;
  std::optional<ElasticTrainers> elastic_;
  OnResize on_resize_;
  bool grows_ = false;
};

}  // namespace rlrun::rl
