// The head's records of actors and actor groups, and their serialization.
//
// A journaled field is either const or in the record's `state`, whose `modify` marks the record as
// dirty. The other fields are written directly, and cost no journal write.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "runtime/head/journal/journaled.hpp"
#include "runtime/wire/journal.capnp.h"

namespace rlrun::head {

using Phase = wire::ActorState::Phase;

/// The actors created by one spawn request: a group, or a single actor.
struct ActorGroup {
  /// The group's journaled fields.
  struct State {
    static constexpr Kind kKind = Kind::ACTOR_GROUP;

    ActorId id{};
    std::string name;
    wire::Kept<wire::Spawn> spawn;
    DriverId driver{};
    placement::Request request;
    std::vector<ActorId> members{};  ///< The members, indexed by rank.
    std::vector<ActorId> leaving{};  ///< The former members that a resize has yet to kill.
    /// How many members were ever created, including those that have left.
    std::uint64_t members_created = 0;
  };

  Journaled<State> state;

  // These fields are only for collective groups, and are not journaled.
  /// The last rank that was found unfinished. The other ranks cannot end until it finishes.
  std::size_t straggler = 0;
  bool review_is_due = false;
};

/// The head's record of one actor, service or task worker, across all its incarnations.
struct Actor {
  /// The journaled fields that change during the actor's life.
  struct State {
    static constexpr Kind kKind = Kind::ACTOR;

    std::shared_ptr<ActorGroup> actor_group{};  ///< The actor's group; null once the actor is dead.
    placement::Request request{};
    Phase phase = Phase::PENDING;
    int incarnation = 0;
    /// Where the actor is placed. The journal stores this as a `placement::Position`.
    placement::Grant assignment{};
    TimePoint due{};  ///< When the restart back-off ends.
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
    std::string last_death{};
    /// The calls that were running when the actor last died. It is empty if the actor was only
    /// stopped, by `restart()` or because of another actor.
    std::vector<CallId> blamed{};
    bool blamed_are_overdue = false;
    /// The id of the actor's `RestartSet` while it waits for the other members to stop, or 0.
    std::uint64_t restart_set = 0;
    std::uint64_t last_restart = 0;  ///< The nonce of the last restart request, to detect a resend.
    /// Why the actor is being ended permanently, once that is decided.
    std::optional<std::string> kill_reason{};
  };

  const ActorId id{};
  const std::string name;
  const std::string type;
  const int rank = 0;
  const DriverId driver{};
  const bool retry = false;
  const bool snapshot = false;
  const int concurrency = 1;
  const int max_open_calls = 1;
  const ClientId lessee{};  ///< For a task worker, the client that leases it; otherwise unset.
  /// The actor's position in the scheduler's queue and among its supervisor's children. It is the
  /// same in every incarnation.
  const std::uint64_t order = 0;
  Journaled<State> state;

  /// Why the actor has not started. It is saved whenever the record is written, but changing it
  /// does not mark the record as dirty.
  std::string waits_for{};
  bool is_due = false;  ///< Whether the actor should start as soon as it can.
  /// The tail of the actor's stderr, in case its daemon cannot report it.
  std::string last_lines{};
  std::vector<Action> on_stopped{};  ///< Callbacks to run when this incarnation has ended.
  std::set<LinkId> watchers{};

  /// Returns the actor's group. Like `spawn`, it must not be called on a dead actor.
  [[nodiscard]] ActorGroup& group() const { return *state->actor_group; }
  [[nodiscard]] wire::Spawn::Reader spawn() const { return *group().state->spawn; }
  [[nodiscard]] ClientId client() const { return link::worker_client(id, state->incarnation); }
  [[nodiscard]] bool is_leased() const { return lessee != ClientId{}; }
};

void write(wire::ActorState::Builder to, const Actor& actor);
void write(wire::GroupRecord::Builder to, const ActorGroup::State& actor_group);
ActorGroup::State read(wire::GroupRecord::Reader from);
/// Converts an actor to and from its journal record, which also holds the actor's `position` in the
/// scheduler. `read` leaves `assignment` unset.
void write(wire::ActorRecord::Builder to, const Actor& actor, const placement::Position& position);
Actor read(wire::ActorRecord::Reader from, Journal& journal,
           std::shared_ptr<ActorGroup> actor_group);

void write(wire::Assignment::Builder to, const placement::Position& position);
placement::Position read(wire::Assignment::Reader from);

}  // namespace rlrun::head
