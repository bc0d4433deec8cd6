#pragma once

#include <functional>

#include "placement/scheduler.hpp"
#include "runtime/caller/pool.hpp"

namespace rlrun::caller {

/// A pool whose members are workers leased from the head: it asks for more while tasks wait, and
/// gives them back when none has for a while. The head is not on the path of each task.
class TaskPool final : public Pool {
 public:
  struct Shape {
    std::string name;
    placement::Request request;
    int retries = 0;
  };
  using OpenRoute = std::function<std::shared_ptr<Route>(ActorId, const std::string& name)>;

  TaskPool(Context& context, Shape shape, OpenRoute open_route);

  [[nodiscard]] bool retries(const Call& call, const Route& member) const override;

 private:
  void after_dispatch() override;
  void lease();
  void give_back_idle();

  Shape shape_;
  OpenRoute open_route_;
  std::size_t asking_ = 0;
  std::uint64_t changes_ = 0;
  bool timer_set_ = false;
};

}  // namespace rlrun::caller
