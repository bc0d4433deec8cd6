// The head's records of actors and actor groups, and their serialization.
//
// A field that is saved in the journal is either const or in the record's `state`, where it can be
// changed only through `modify`, which marks the record as dirty. The other fields are changed
// directly, and cause no journal write.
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
    std::vector<ActorId> leaving{};  ///< The members that a resize has removed but not yet killed.
    /// How many members were ever created, including those that have left.
    std::uint64_t members_created = 0;
  };

  Journaled<State> state;

  // The remaining fields are only for collective groups, and are not journaled.

  /// In a group of services (external programs), the rank that was still running at the last check.
  /// The ranks are ended together, once every rank's external program has exited successfully.
  std::size_t straggler = 0;
  bool review_is_due = false;
};

/// The head's record of one actor, service or task worker. It lasts across restarts.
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
    /// Whether the scheduler has asked the client that leases this task worker to give it back, so
    /// that the worker's resources can go to another request.
    bool recalled = false;
    /// A collective rank's torch.distributed variables, set once its group begins to start.
    Environment rendezvous{};
    std::string node{};
    int pid = 0;
    Address address{};
    /// If the actor is a service, the address that its external program listens on.
    Address endpoint{};
    /// If the actor is a service, whether its external program has exited with status 0.
    bool finished = false;
    std::string last_death{};
    /// The calls that were running when the actor last died. It is empty if the actor did not fail
    /// itself, but was stopped by `restart()` or because of another actor.
    std::vector<CallId> blamed{};
    bool blamed_are_overdue = false;
    /// While the actor waits for the actors that restart with it to stop, the id of their
    /// `RestartSet`; otherwise 0.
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
  /// The sequence number that orders the actor in the scheduler's queue and among its supervisor's
  /// children. A restart does not change it.
  const std::uint64_t order = 0;
  Journaled<State> state;

  /// Why the actor has not started. It is saved with the actor's journal record, but changing it
  /// does not by itself cause a journal write.
  std::string waits_for{};
  /// Whether the actor should start as soon as it is placed. It is false during a restart back-off.
  bool is_due = false;
  /// The last lines of the actor's stderr, kept for the error message in case its node is lost.
  std::string last_lines{};
  /// Callbacks to run when the actor's current process has ended.
  std::vector<Action> on_stopped{};
  std::set<LinkId> watchers{};

  /// Returns the actor's group. Neither this function nor `spawn()` may be called on a dead actor.
  [[nodiscard]] ActorGroup& group() const { return *state->actor_group; }
  [[nodiscard]] wire::Spawn::Reader spawn() const { return *group().state->spawn; }
  [[nodiscard]] ClientId client() const { return link::worker_client(id, state->incarnation); }
  [[nodiscard]] bool is_leased() const { return lessee != ClientId{}; }
};

void write(wire::ActorState::Builder to, const Actor& actor);
void write(wire::GroupRecord::Builder to, const ActorGroup::State& actor_group);
ActorGroup::State read(wire::GroupRecord::Reader from);
/// `write` and `read` convert an actor to and from its journal record. The record also stores where
/// the actor is placed (`position`), but `read` leaves the actor's `assignment` unset.
void write(wire::ActorRecord::Builder to, const Actor& actor, const placement::Position& position);
Actor read(wire::ActorRecord::Reader from, Journal& journal,
           std::shared_ptr<ActorGroup> actor_group);

void write(wire::Assignment::Builder to, const placement::Position& position);
placement::Position read(wire::Assignment::Reader from);

}  // namespace rlrun::head
