// The calling side of one process: it owns the submitter of each actor, the task pools, and the
// cached member list of each group. It does I/O only through its `Context`.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "runtime/caller/actor_submitter.hpp"
#include "runtime/caller/group_view.hpp"
#include "runtime/caller/task_pool.hpp"

namespace rlrun::caller {

class Caller final : TaskPool::Owner {
 public:
  explicit Caller(Context context) : context_(std::move(context)) {}

  /// `submitter`, `task_pool` and `group` return the existing object, or create it on first use.
  ActorSubmitter& submitter(ActorId actor, const std::string& name);
  std::shared_ptr<TaskPool> task_pool(const TaskPool::Shape& shape) override;
  GroupView& group(ActorId group);
  /// Returns the pool of the group's members. `group.is_known()` must be true.
  Pool& pool_of(GroupView& group);

  /// Handles an actor or group update from the head. Returns false for any other message.
  bool on_notice(wire::Reader message);
  /// Subscribes again to the watched actors and groups, after a reconnect to the head.
  void restate();
  /// Handles the loss of the head: fails every unanswered call, and every call that is made later.
  void on_head_lost(const Failure& why);

 private:
  std::shared_ptr<ActorSubmitter> open_lease(ActorId worker, const std::string& name) override;
  /// Applies a resize of an actor group, and acknowledges it once the removed members have answered
  /// all of this process's calls.
  void on_resize(wire::GroupState::Reader state);
  void learn(wire::GroupState::Reader state);
  void fill_pool(GroupView& group);
  /// Drops the unused submitters of ended actors; a later use of such an actor asks the head again.
  /// It must not be called from within a submitter.
  void drop_ended_submitters();
  /// Drops the task pools that are idle and unused. It must not be called from within a pool or a
  /// submitter.
  void drop_idle_task_pools();

  Context context_;
  std::unordered_map<ActorId, std::shared_ptr<ActorSubmitter>> submitters_;
  std::size_t next_sweep_ = 0;
  std::map<ActorId, GroupView> groups_;
  std::map<TaskPool::Shape, std::shared_ptr<TaskPool>> task_pools_;
  std::size_t next_pool_sweep_ = 0;
  std::optional<Failure> head_lost_;
};

}  // namespace rlrun::caller
