// What the head knows of an actor, and how that is written down.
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

/// The actors of one spawn: a group, or one alone.
struct ActorGroup {
  ActorId id{};
  std::string name;
  wire::Kept<wire::Spawn> spawn;
  DriverId driver{};
  placement::Request request;
  std::vector<ActorId> members{};  ///< By rank.
  std::vector<ActorId> leaving{};  ///< Those that a resize has yet to end.
  std::uint64_t hired = 0;

  // For collective ranks, and not journalled.
  std::size_t straggler = 0;  ///< The rank that was last found to keep the others from ending.
  bool review_is_due = false;
};

struct Actor {
  ActorId id{};
  std::string name;
  std::string type;
  int rank = 0;
  DriverId driver{};
  bool retry = false;
  bool snapshot = false;
  int concurrency = 1;
  ClientId lessee{};                          ///< Set for a worker that runs tasks for that client.
  std::shared_ptr<ActorGroup> actor_group{};  ///< Until it is dead.
  placement::Request request{};
  /// Its place in the scheduler's line and among its siblings, in every incarnation.
  std::uint64_t order = 0;

  Phase phase = Phase::PENDING;
  int incarnation = 0;
  placement::Grant assignment{};
  TimePoint due{};      ///< The end of its back-off.
  bool is_due = false;  ///< It is to start as soon as it can.
  bool has_process = false;
  TimePoint launched{};
  bool recalled = false;
  Environment rendezvous{};  ///< For a collective rank, once its group has begun to start.
  std::string node{};
  int pid = 0;
  Address address{};
  Address endpoint{};     ///< These two are a service's.
  bool finished = false;  ///< Its program has ended with status 0.
  std::string waits_for{};
  std::string last_lines{};  ///< Of its stderr, in case its daemon cannot tell them.
  std::string last_death{};
  std::vector<CallId> blamed{};
  bool blamed_are_overdue = false;

  std::uint64_t round = 0;                   ///< Set while it waits for those that stop with it.
  std::uint64_t last_restart = 0;            ///< The nonce of that request.
  std::optional<std::string> kill_reason{};  ///< Why it is to end for good, once that is decided.
  std::vector<Action> on_stopped{};          ///< For the end of this incarnation.
  std::set<LinkId> watchers{};

  [[nodiscard]] wire::Spawn::Reader spawn() const { return *actor_group->spawn; }
  [[nodiscard]] ClientId client() const { return link::worker_client(id, incarnation); }
  [[nodiscard]] bool is_leased() const { return lessee != ClientId{}; }
};

void write(wire::ActorState::Builder to, const Actor& actor);
void write(wire::GroupRecord::Builder to, const ActorGroup& actor_group);
ActorGroup read(wire::GroupRecord::Reader from);
/// These two leave out the assignment, and reading the group too.
void write(wire::ActorRecord::Builder to, const Actor& actor);
Actor read(wire::ActorRecord::Reader from);

void write(wire::Assignment::Builder to, const placement::Position& position);
placement::Position read(wire::Assignment::Reader from);

}  // namespace rlrun::head
