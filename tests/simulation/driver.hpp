// A driver, with the requests that the public API would make for it.
#pragma once

#include "simulation/user.hpp"

namespace rlrun::simulation {

class Driver : public User {
 public:
  using Fill = std::function<void(wire::Spawn::Builder)>;
  using Spawned = std::function<void(const std::vector<ActorId>&)>;

  /// It runs on the head's machine, whose daemon must have joined.
  Driver(Stage& given_stage, std::string name);

  [[nodiscard]] bool is_ready() const { return ready_ && process.is_alive(); }

  /// Its answer is among those that the invariant checker waits for. A refusal is no fault.
  void ask(
      const link::RpcClient::Build& build, const link::RpcClient::Listener& done = [](auto) {});
  void supervise(SupervisorId id, wire::Supervise::Strategy strategy, int max_restarts,
                 SupervisorId parent);
  /// `done` runs unless it is refused.
  void spawn(std::size_t count, bool is_gang, const refs::Value& arguments, const Fill& fill,
             const Spawned& done);
  void close();

 private:
  void send_spawn(std::size_t count, bool is_gang, const refs::Value& arguments, const Fill& fill,
                  const Spawned& done);
  void publish(const refs::FuturePtr& program);

  bool ready_ = false;
};

}  // namespace rlrun::simulation
