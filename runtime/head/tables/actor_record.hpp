// The head's records of actors and actor groups, and their serialization.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "runtime/link/links.hpp"
#include "runtime/wire/journal.capnp.h"

namespace rlrun::head {

using Phase = wire::ActorState::Phase;

/// The actors created by one spawn request: a group, or a single actor.
struct ActorGroup {
  ActorId id{};
  std::string name;
  wire::Kept<wire::Spawn> spawn;
  DriverId driver{};
  placement::Request request;
  std::vector<ActorId> members{};  ///< The members, indexed by rank.
  std::vector<ActorId> leaving{};  ///< The former members that a resize has yet to kill.
  /// How many members were ever created, including those that have left.
  std::uint64_t members_created = 0;

  // These fields are only for collective groups, and are not journaled.
  /// The rank last found unfinished, which keeps the others from ending.
  std::size_t straggler = 0;
  bool review_is_due = false;
};

/// The head's record of one actor, service or task worker, across all its incarnations.
struct Actor {
  ActorId id{};
  std::string name;
  std::string type;
  int rank = 0;
  DriverId driver{};
  bool retry = false;
  bool snapshot = false;
  int concurrency = 1;
  ClientId lessee{};  ///< For a task worker, the client that leases it; otherwise unset.
  std::shared_ptr<ActorGroup> actor_group{};  ///< The actor's group; null once the actor is dead.
  placement::Request request{};
  /// The actor's position in the scheduler's queue and among its supervisor's children. It is the
  /// same in every incarnation.
  std::uint64_t order = 0;

  Phase phase = Phase::PENDING;
  int incarnation = 0;
  placement::Grant assignment{};
  TimePoint due{};      ///< When the restart back-off ends.
  bool is_due = false;  ///< Whether the actor should start as soon as it can.
  bool has_process = false;
  TimePoint launched{};
  /// Whether the scheduler wants this leased worker's resources back.
  bool recalled = false;
  /// A collective rank's torch.distributed variables, set once its group begins to start.
  Environment rendezvous{};
  std::string node{};
  int pid = 0;
  Address address{};
  Address endpoint{};     ///< The address that a service's program listens on.
  bool finished = false;  ///< Whether a service's program has exited with status 0.
  std::string waits_for{};
  /// The tail of the actor's stderr, in case its daemon cannot report it.
  std::string last_lines{};
  std::string last_death{};
  /// The calls that were running at the last death, if that death began with this actor.
  std::vector<CallId> blamed{};
  bool blamed_are_overdue = false;

  /// The id of the actor's `RestartSet` while it waits for the other members to stop, or 0.
  std::uint64_t restart_set = 0;
  std::uint64_t last_restart = 0;  ///< The nonce of the last restart request, to detect a resend.
  /// Why the actor is being ended permanently, once that is decided.
  std::optional<std::string> kill_reason{};
  std::vector<Action> on_stopped{};  ///< Callbacks to run when this incarnation has ended.
  std::set<LinkId> watchers{};

  [[nodiscard]] wire::Spawn::Reader spawn() const { return *actor_group->spawn; }
  [[nodiscard]] ClientId client() const { return link::worker_client(id, incarnation); }
  [[nodiscard]] bool is_leased() const { return lessee != ClientId{}; }
};

void write(wire::ActorState::Builder to, const Actor& actor);
void write(wire::GroupRecord::Builder to, const ActorGroup& actor_group);
ActorGroup read(wire::GroupRecord::Reader from);
/// Converts an actor to and from its journal record, which also holds the actor's `position` in the
/// scheduler. `read` leaves `assignment` and `actor_group` unset.
void write(wire::ActorRecord::Builder to, const Actor& actor, const placement::Position& position);
Actor read(wire::ActorRecord::Reader from);

void write(wire::Assignment::Builder to, const placement::Position& position);
placement::Position read(wire::Assignment::Reader from);

}  // namespace rlrun::head
