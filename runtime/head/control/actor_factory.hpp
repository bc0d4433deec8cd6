// From a request for actors to their records.
#pragma once

#include <variant>

#include "runtime/head/control/actor_lifecycle.hpp"

namespace rlrun::head {

class ActorFactory {
 public:
  ActorFactory(ClusterState& cluster_state, ActorLifecycle& lifecycle)
      : cluster_state_(cluster_state), lifecycle_(lifecycle) {}

  /// All of them or none. A worker for tasks is leased to `asker`.
  std::variant<std::shared_ptr<ActorGroup>, Failure> hire(wire::Spawn::Reader spawn,
                                                          ClientId asker);
  /// Adds these as its next ranks, all or none.
  std::optional<Failure> extend(const std::shared_ptr<ActorGroup>& actor_group,
                                const std::vector<ActorId>& ids);
  /// The actors that have the spawn's name because its maker, before a restart, made them too.
  std::vector<ActorId> superseded_by(wire::Spawn::Reader spawn);

 private:
  std::optional<Failure> refusal_of(const ActorGroup& actor_group, std::size_t count);
  /// Its ranks need each other, so they are placed as one group.
  std::optional<Failure> reserve_for_collective(ActorGroup& actor_group, std::size_t count);
  void add_members(const std::shared_ptr<ActorGroup>& actor_group, const std::vector<ActorId>& ids,
                   ClientId lessee);

  ClusterState& cluster_state_;
  ActorLifecycle& lifecycle_;
};

}  // namespace rlrun::head
