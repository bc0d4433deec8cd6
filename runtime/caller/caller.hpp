// All that one process calls. A state machine: it does no I/O but through its context.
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

  /// Each of these is made on first use.
  ActorSubmitter& submitter(ActorId actor, const std::string& name);
  TaskPool& task_pool(const TaskPool::Shape& shape) override;
  GroupView& group(ActorId group);
  /// The group must be known.
  Pool& pool_of(GroupView& group);

  /// False if what the head has sent is about something else.
  bool on_notice(wire::Reader message);
  /// Tells a new link to the head what we watch.
  void restate();
  /// Fails every call, present and future.
  void on_head_lost(const Failure& why);

 private:
  std::shared_ptr<ActorSubmitter> open_lease(ActorId worker, const std::string& name) override;
  /// The head hears back once the leaving members have answered all our calls.
  void on_resize(wire::GroupState::Reader state);
  void learn(wire::GroupState::Reader state);
  void fill_pool(GroupView& group);
  /// A later use of such an actor asks the head again. No submitter's own code may be running.
  void drop_ended_routes();

  Context context_;
  std::unordered_map<ActorId, std::shared_ptr<ActorSubmitter>> submitters_;
  std::size_t next_sweep_ = 0;
  std::map<ActorId, GroupView> groups_;
  std::vector<std::unique_ptr<TaskPool>> task_pools_;
  std::optional<Failure> head_lost_;
};

}  // namespace rlrun::caller
