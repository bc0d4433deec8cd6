// The head's record of each actor, its name, and who watches it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/environment.hpp"
#include "runtime/link/links.hpp"

namespace rlrun::head {

using Phase = wire::ActorState::Phase;

/// The actors of one spawn: a group, or one alone.
struct Team {
  ActorId id{};
  std::string name;
  wire::Kept<wire::Spawn> spawn;
  placement::Request request;
  std::vector<ActorId> members{};  ///< By rank.
};

struct Actor {
  ActorId id{};
  std::string name;
  std::string type;
  int rank = 0;
  DriverId driver{};
  SupervisorId supervisor{};
  bool retry = false;
  int concurrency = 1;
  LinkId lessee{};                  ///< Set for a worker that runs tasks for that link.
  wire::Kept<wire::Spawn> spawn{};  ///< Until it is dead,
  std::shared_ptr<Team> team{};     ///< like this.
  placement::Request request{};
  std::uint64_t order = 0;  ///< Its place in the scheduler's line, in every incarnation.

  Phase phase = Phase::PENDING;
  int incarnation = 0;
  placement::Grant seat{};
  bool is_due = false;  ///< It is to start as soon as it can.
  bool has_process = false;
  bool recalled = false;
  Environment rendezvous{};  ///< For a collective rank that is about to start.
  std::string node{};
  int pid = 0;
  Address address{};
  std::string waits_for{};
  std::string last_death{};
  bool died_first = false;

  std::optional<std::string> doom{};  ///< Why it is to end for good, once that is decided.
  std::vector<Action> on_end{};
  std::set<LinkId> watchers{};
};

void write(wire::ActorState::Builder to, const Actor& actor);

class Roster {
 public:
  explicit Roster(link::Links& links) : links_(links) {}

  Actor& add(Actor actor);
  /// Frees a dead actor's name. Its record stays for those who ask later, unless it ran tasks.
  void retire(Actor& actor);
  void forget(DriverId driver);

  /// Null if there is none.
  Actor* find(ActorId id);
  Actor* find(const std::string& name);
  /// A name for an actor that was given none.
  std::string invent_name(const std::string& type);
  [[nodiscard]] std::vector<ActorId> made_by(DriverId driver) const;

  void watch(LinkId link, ActorId id);
  void publish(const Actor& actor);
  /// Returns the workers that `link` had leased.
  std::vector<ActorId> on_closed(LinkId link);
  void write(wire::Status::Builder status) const;

 private:
  void erase(Actor& actor);

  link::Links& links_;
  std::unordered_map<ActorId, Actor> actors_;
  std::map<std::string, ActorId> names_;
  std::map<DriverId, std::set<ActorId>> by_driver_;
  std::map<LinkId, std::set<ActorId>> by_link_;  ///< What each link watches or leases.
  std::uint64_t invented_ = 0;
};

}  // namespace rlrun::head
