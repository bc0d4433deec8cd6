#pragma once

#include "base/os/environment.hpp"
#include "placement/request.hpp"
#include "runtime/caller/pool.hpp"

namespace rlrun::caller {

/// A pool of worker processes that the head assigns to this process to run its tasks. The pool
/// requests more workers while tasks are queued. It releases workers when no task has been queued
/// for a while, or when the head asks for them back. Tasks go straight to the workers, not through
/// the head.
class TaskPool final : public Pool {
 public:
  /// The name and options of a task. Tasks for which all of these are equal share a pool.
  struct Shape {
    std::string name;
    placement::Request request;
    int retries = 0;
    Environment environment{};
    Duration call_limit{};  ///< The time limit of each task. Zero means no limit.
    /// The command that starts a worker for Python tasks. It is empty for C++ tasks.
    std::vector<std::string> python{};

    bool operator<(const Shape& other) const;
  };

  /// The interface that a task pool needs from its owner. The owner provides the means to send
  /// calls to each worker, and finds the pool for a task with different options.
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual std::shared_ptr<ActorSubmitter> open_lease(ActorId worker, const std::string& name) = 0;
    virtual std::shared_ptr<TaskPool> task_pool(const Shape& shape) = 0;
  };

  TaskPool(Context& context, Shape shape, Owner& owner)
      : Pool(context, shape.name), shape_(std::move(shape)), owner_(owner) {}

  /// Returns whether the pool has no task and no worker, and awaits no answer or timer.
  [[nodiscard]] bool is_idle() const {
    return members_.empty() && asking_ == 0 && !timer_set_ && Pool::weight() == 0;
  }
  [[nodiscard]] bool retries(const Call& call, const ActorSubmitter& member) const override;
  [[nodiscard]] std::size_t weight() const override;

 private:
  /// Routes a task with large arguments to a pool whose workers prefer the node that has them.
  Pool& pool_for(const Call& call) override;
  void after_dispatch() override;
  void lease(bool first);
  void give_back(bool only_recalled);
  /// Asks the head to kill `worker`. Call this for a dead worker too, because the head keeps a
  /// worker's record until it is asked to kill it.
  void dismiss(ActorSubmitter& worker);

  Shape shape_;
  Owner& owner_;
  std::map<NodeId, std::shared_ptr<TaskPool>> near_;
  std::size_t asking_ = 0;
  std::uint64_t changes_ = 0;
  bool timer_set_ = false;
};

}  // namespace rlrun::caller
