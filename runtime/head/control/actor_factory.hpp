// The factory that validates spawn requests and creates their actors' records.
#pragma once

#include <variant>

#include "runtime/head/control/actor_lifecycle.hpp"

namespace rlrun::head {

class ActorFactory {
 public:
  /// The parts of the head's state that are needed to create actors.
  struct Tables {
    const Clients& clients;
    Drivers& drivers;
    ActorTable& actor_table;
    const Supervisors& supervisors;
    OrderCounter& order;
  };

  ActorFactory(Journal& journal, Tables tables, PlacementGroupManager& placement_groups,
               const ActorScheduler& actor_scheduler, ActorLifecycle& lifecycle)
      : journal_(journal),
        tables_(tables),
        placement_groups_(placement_groups),
        actor_scheduler_(actor_scheduler),
        lifecycle_(lifecycle) {}

  /// Creates all actors that a spawn request asks for, or creates none and returns the failure. If
  /// the request is for a task worker, the requesting client gets exclusive use of that worker.
  std::variant<std::shared_ptr<ActorGroup>, Failure> create(wire::Spawn::Reader spawn,
                                                            ClientId caller);
  /// Adds actors with the given ids to an actor group, as its next ranks. On failure, it adds none
  /// and returns the error.
  std::optional<Failure> extend(const std::shared_ptr<ActorGroup>& actor_group,
                                const std::vector<ActorId>& ids);
  /// Returns the existing actors that a spawn request replaces. When a parent actor restarts and
  /// spawns children under the same name again, the new children replace the old ones.
  std::vector<ActorId> superseded_by(wire::Spawn::Reader spawn);

 private:
  std::optional<Failure> refusal_of(const ActorGroup::State& actor_group, std::size_t count);
  /// Reserves a placement group for actors that use collective communication, since all their ranks
  /// must be scheduled together.
  std::optional<Failure> reserve_for_collective(ActorGroup::State& actor_group, std::size_t count);
  void add_members(const std::shared_ptr<ActorGroup>& actor_group, const std::vector<ActorId>& ids,
                   ClientId lessee);

  Journal& journal_;
  Tables tables_;
  PlacementGroupManager& placement_groups_;
  const ActorScheduler& actor_scheduler_;
  ActorLifecycle& lifecycle_;
};

}  // namespace rlrun::head
