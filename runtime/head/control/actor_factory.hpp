// The factory that validates spawn requests and creates their actors' records.
#pragma once

#include <variant>

#include "runtime/head/control/actor_lifecycle.hpp"

namespace rlrun::head {

class ActorFactory {
 public:
  /// The tables that the factory uses.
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

  /// Creates all actors of `spawn`, or creates none and returns the failure. If the spawn is for a
  /// worker that runs tasks, that worker is leased to `caller`.
  std::variant<std::shared_ptr<ActorGroup>, Failure> create(wire::Spawn::Reader spawn,
                                                            ClientId caller);
  /// Adds `ids` as the group's next ranks, or adds none and returns the failure.
  std::optional<Failure> extend(const std::shared_ptr<ActorGroup>& actor_group,
                                const std::vector<ActorId>& ids);
  /// Returns the existing actors that `spawn` replaces. If an actor restarts and repeats a spawn
  /// under the same name, the new actors replace those that it spawned before the restart.
  std::vector<ActorId> superseded_by(wire::Spawn::Reader spawn);

 private:
  std::optional<Failure> refusal_of(const ActorGroup::State& actor_group, std::size_t count);
  /// Reserves a placement group for a collective group, whose ranks must be gang-scheduled.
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
