// All that one process calls. A state machine: it does no I/O but through its context.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "runtime/caller/group_view.hpp"
#include "runtime/caller/route.hpp"
#include "runtime/caller/task_pool.hpp"

namespace rlrun::caller {

class Caller final : TaskPool::Owner {
 public:
  explicit Caller(Context context) : context_(context) {}

  /// Each of these is made on first use.
  Route& route(ActorId actor, const std::string& name);
  TaskPool& task_pool(const TaskPool::Shape& shape) override;
  GroupView& group(ActorId group);
  /// The group must be known.
  Pool& pool_of(GroupView& group);

  void on_state(wire::ActorState::Reader state);
  /// A group was resized. The head hears back once the leaving members have answered all our calls.
  void on_resize(wire::GroupState::Reader state);
  /// Fails every call, present and future.
  void on_head_lost(const Failure& why);

 private:
  std::shared_ptr<Route> open_lease(ActorId worker, const std::string& name) override;
  void learn(wire::GroupState::Reader state);
  void fill_pool(GroupView& group);

  Context context_;
  std::unordered_map<ActorId, std::shared_ptr<Route>> routes_;
  std::vector<ActorId> leases_;
  std::map<ActorId, GroupView> groups_;
  std::vector<std::unique_ptr<TaskPool>> task_pools_;
  std::optional<Failure> head_lost_;
};

}  // namespace rlrun::caller
