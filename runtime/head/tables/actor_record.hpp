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
    std::vector<ActorId> members{};  ///< The ids of the group's actors, indexed by rank.
    /// The actors that a resize has removed from the group but has not yet killed.
    std::vector<ActorId> leaving{};
    /// The number of actors ever created in this group, including those since removed.
    std::uint64_t members_created = 0;
  };

  Journaled<State> state;

  // The remaining fields apply only to groups whose ranks use collective communication. They are
  // not saved in the journal.

  /// For a group of services (external programs), the rank at which to resume checking whether all
  /// programs have exited. Once all have exited successfully, the group's actors are killed.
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
    /// The node and the GPUs that the scheduler has assigned to the actor.
    placement::Grant assignment{};
    TimePoint due{};  ///< When the restart back-off ends.
    bool has_process = false;
    TimePoint launched{};
    /// For a task worker, whether the scheduler has asked the client that is using it to release
    /// it, so that its resources can go to another request.
    bool recalled = false;
    /// The torch.distributed environment variables, if the actor is a rank of a collective group.
    /// They are set when the group begins to start.
    Environment rendezvous{};
    std::string node{};
    int pid = 0;
    Address address{};
    /// If the actor is a service, the address that its external program listens on.
    Address endpoint{};
    /// If the actor is a service, whether its external program has exited with status 0.
    bool finished = false;
    std::string last_death{};
    /// The calls that were running when the actor last died. The list is empty if the actor was
    /// stopped by a restart request or because of another actor, and not by its own failure.
    std::vector<CallId> blamed{};
    bool blamed_are_overdue = false;
    std::string unsent_answers{};  ///< The last incarnation's: see `wire::UnsentAnswers`.
    /// When several actors restart together, all must stop first. During that wait, this is the id
    /// of the joint restart; otherwise it is 0.
    std::uint64_t restart_set = 0;
    /// The id of the last request to restart the actor. It is used to recognize duplicate requests.
    std::uint64_t last_restart = 0;
    /// The reason for killing the actor without a restart. It is unset unless such a kill has
    /// begun.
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
  /// The client that has exclusive use of this worker, if it is a task worker; otherwise unset.
  const ClientId lessee{};
  /// A sequence number that gives the actor's position in the scheduler's queue, and in its
  /// supervisor's list of actors. It stays the same when the actor restarts.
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

  /// Returns the group that this actor belongs to. The actor must not be dead; the same holds for
  /// `spawn()` below.
  [[nodiscard]] ActorGroup& group() const { return *state->actor_group; }
  [[nodiscard]] wire::Spawn::Reader spawn() const { return *group().state->spawn; }
  [[nodiscard]] ClientId client() const { return link::worker_client(id, state->incarnation); }
  [[nodiscard]] bool is_leased() const { return lessee != ClientId{}; }
};

void write(wire::ActorState::Builder to, const Actor& actor);
void write(wire::GroupRecord::Builder to, const ActorGroup::State& actor_group);
ActorGroup::State read(wire::GroupRecord::Reader from);
/// These two functions serialize an actor to its journal record and back. The record includes the
/// actor's placement, but `read` does not restore that: the caller must.
void write(wire::ActorRecord::Builder to, const Actor& actor, const placement::Position& position);
Actor read(wire::ActorRecord::Reader from, Journal& journal,
           std::shared_ptr<ActorGroup> actor_group);

void write(wire::Assignment::Builder to, const placement::Position& position);
placement::Position read(wire::Assignment::Reader from);

}  // namespace rlrun::head
