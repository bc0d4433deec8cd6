// Manages one process's outgoing calls. It owns a call submitter for each actor, the pools of task
// workers, and the cached membership of each actor group. All its I/O goes through the `Context`
// that it is given.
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

  /// Each of these three methods returns an existing object, or creates it on first use: an actor's
  /// call submitter, a pool of task workers, or the cached membership of an actor group.
  ActorSubmitter& submitter(ActorId actor, const std::string& name);
  std::shared_ptr<TaskPool> task_pool(const TaskPool::Shape& shape) override;
  GroupView& group(ActorId group);
  /// Returns the pool that distributes calls over the actors of `group`. The actor group's
  /// membership must already be known.
  Pool& pool_of(GroupView& group);

  /// Handles the head's notification that an actor or an actor group has changed. Returns false for
  /// any other kind of message.
  bool on_notice(wire::Reader message);
  /// Renews this process's subscriptions to actor and actor-group updates, after it has reconnected
  /// to the head.
  void restate();
  /// Handles the loss of the head: fails every unanswered call, and every call that is made later.
  void on_head_lost(const Failure& why);

 private:
  std::shared_ptr<ActorSubmitter> open_lease(ActorId worker, const std::string& name) override;
  /// Applies a resize of an actor group. The resize is acknowledged once the removed actors have
  /// answered all calls from this process.
  void on_resize(wire::GroupState::Reader state);
  void learn(wire::GroupState::Reader state);
  void fill_pool(GroupView& group);
  /// Frees the unused call submitters of actors that have ended. A later call to such an actor asks
  /// the head for its state again. A submitter must not call this method.
  void drop_ended_submitters();
  /// Frees the pools of task workers that are idle and unused. It must not be called from the code
  /// of a pool or of a call submitter.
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
