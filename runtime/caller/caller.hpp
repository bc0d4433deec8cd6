// All that one process calls. A state machine: it does no I/O but through its context.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "runtime/caller/pool.hpp"
#include "runtime/caller/route.hpp"
#include "runtime/caller/task_pool.hpp"

namespace rlrun::caller {

class Caller {
 public:
  explicit Caller(Context context) : context_(context) {}

  /// Each of these is made on first use.
  Route& route(ActorId actor, const std::string& name);
  Pool& task_pool(const TaskPool::Shape& shape);
  /// `members` is asked only the first time; a group is known by its first member.
  Pool& group_pool(ActorId first, const std::string& name,
                   const std::function<std::vector<Route*>()>& members);

  void on_state(wire::ActorState::Reader state);
  /// Fails every call, present and future.
  void on_head_lost(const Failure& why);

 private:
  std::shared_ptr<Route> open_lease(ActorId worker, const std::string& name);

  Context context_;
  std::unordered_map<ActorId, std::shared_ptr<Route>> routes_;
  std::vector<ActorId> leases_;
  std::map<ActorId, Pool> groups_;
  std::vector<std::pair<TaskPool::Shape, std::unique_ptr<TaskPool>>> task_pools_;
  std::optional<Failure> head_lost_;
};

}  // namespace rlrun::caller
