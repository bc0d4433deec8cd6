// The head's table of actors. An actor can be looked up by id, by name or by driver. The table also
// tracks which client uses each task worker, and which connections subscribe to an actor's state.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "placement/scheduler.hpp"
#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/actor_record.hpp"

namespace rlrun::head {

class ActorTable {
 public:
  /// The table reads an actor's placement from `scheduler` each time it journals that actor.
  ActorTable(Journal& journal, const placement::Scheduler& scheduler);
  /// The live actors and the actor groups that a restarted head has read from its journal.
  struct Restored {
    std::vector<Actor*> living;  ///< The live actors, in order of creation.
    /// The placement of each live actor, as recorded in the journal.
    std::unordered_map<ActorId, placement::Position> positions;
    std::vector<std::shared_ptr<ActorGroup>> groups;
  };
  Restored restore(const Records& records);

  /// Adds a new actor group, and writes it to the journal. The record is kept for as long as a
  /// `shared_ptr` to the group exists.
  std::shared_ptr<ActorGroup> add_group(ActorGroup::State state);
  /// Deletes an actor group's record at the next journal flush, unless a `shared_ptr` to the group
  /// still exists then.
  void erase_if_unused(const ActorGroup& actor_group);

  /// Adds and journals a new actor.
  Actor& add(Actor actor);
  /// Frees a dead actor's name. Its record stays for later queries.
  void retire(Actor& actor);
  /// Schedules a dead actor's record for removal: only a fixed number of the most recent such
  /// records are kept. Use this when the cause of death is not worth keeping for later queries.
  void expire(ActorId id);
  void erase(Actor& actor);
  /// Erases all actors of `driver`.
  void forget(DriverId driver);

  /// Returns the actor, or null if there is none.
  Actor* find(ActorId id);
  Actor* find(const std::string& name);
  /// Returns an unused name, such as "Type#3", for an unnamed actor.
  std::string generate_name(const std::string& type);
  [[nodiscard]] std::vector<ActorId> made_by(DriverId driver) const;
  [[nodiscard]] std::vector<ActorId> leased_to(ClientId client) const;

  /// Sends the actor's current state over the connection `link`, and then every change to it.
  void watch(LinkId link, ActorId id);
  /// Sends the actor's state to its subscribers, and writes that state to the journal. For an actor
  /// that has not started, the journal entry includes what the actor is waiting for.
  void publish(const Actor& actor);
  void on_closed(LinkId link);
  /// Returns all actors, sorted by name.
  [[nodiscard]] std::vector<const Actor*> all() const;

 private:
  Actor& insert(Actor actor);
  std::shared_ptr<ActorGroup> insert(ActorGroup::State state);
  bool describe_actor(std::uint64_t id, wire::Record::Builder record);
  bool describe_actor_group(std::uint64_t id, wire::Record::Builder record);

  Journal& journal_;
  const placement::Scheduler& scheduler_;
  std::unordered_map<ActorId, Actor> actors_;
  std::unordered_map<ActorId, std::weak_ptr<ActorGroup>> groups_;
  std::map<std::string, ActorId> names_;
  std::map<DriverId, std::set<ActorId>> by_driver_;
  std::map<ClientId, std::set<ActorId>> by_lessee_;
  std::map<LinkId, std::set<ActorId>> by_watcher_;
  std::deque<ActorId> expired_;
  std::uint64_t last_generated_ = 0;
};

}  // namespace rlrun::head
