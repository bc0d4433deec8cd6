// What a driver does, chosen by chance.
#pragma once

#include "simulation/channel_workload.hpp"
#include "simulation/driver.hpp"

namespace rlrun::simulation {

class Workload {
 public:
  Workload(Stage& stage, std::string name) : driver_(stage, std::move(name)) {}

  Driver& driver() { return driver_; }
  void do_something();
  /// Before the driver ends.
  void drain_channel() { channel_workload_.drain(); }
  /// The actors that outlive it.
  [[nodiscard]] const std::vector<ActorId>& detached() const { return detached_; }

 private:
  struct Actor {
    ActorId id;
    bool has_limit;
    bool has_snapshots;
  };
  struct Group {
    ActorId id;
    bool retry;
    bool may_resize;
  };

  void supervise();
  void spawn();
  void spawn_in(placement::RequestId group, std::size_t count, const Resources& each,
                refs::Value held);
  void reserve();
  void call();
  void call_coroutine();
  void call_any();
  void run_task();
  void resize();
  void disturb();
  void keep_result(const refs::FuturePtr& result);
  std::vector<refs::FuturePtr> some_objects();

  Driver driver_;
  World& world_ = driver_.stage.world;
  const bool& gentle_ = driver_.stage.checker.gentle;
  ChannelWorkload channel_workload_{driver_};
  std::vector<std::pair<SupervisorId, wire::Supervise::Strategy>> supervisors_;
  std::vector<Actor> actors_;
  std::vector<Group> groups_;
  std::vector<ActorId> detached_;
  std::array<refs::FuturePtr, 4> objects_{};
};

}  // namespace rlrun::simulation
