// The head's actors: by id, by name, by driver and by who watches or leases each.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/actor_record.hpp"

namespace rlrun::head {

class ActorTable {
 public:
  explicit ActorTable(Journal& journal);
  struct Restored {
    std::vector<Actor*> living;  ///< In their order.
    std::vector<std::shared_ptr<ActorGroup>> groups;
  };
  Restored restore(const Records& records);

  /// Each change that must outlive the head needs one of these two, or a `publish`.
  void touch(const Actor& actor) { journal_.touch(Kind::ACTOR, actor.id); }
  /// A group's record lasts for as long as anything points to the group.
  void touch(const std::shared_ptr<ActorGroup>& actor_group);

  Actor& add(Actor actor);
  /// Frees a dead actor's name. Its record stays for those who ask later.
  void retire(Actor& actor);
  /// Keeps a dead actor's record only until more have expired. For an end that has no cause to
  /// tell.
  void expire(ActorId id);
  void erase(Actor& actor);
  void forget(DriverId driver);

  /// Null if there is none.
  Actor* find(ActorId id);
  Actor* find(const std::string& name);
  /// A name for an actor that was given none.
  std::string invent_name(const std::string& type);
  [[nodiscard]] std::vector<ActorId> made_by(DriverId driver) const;
  [[nodiscard]] std::vector<ActorId> leased_to(ClientId client) const;

  void watch(LinkId link, ActorId id);
  void publish(const Actor& actor);
  void on_closed(LinkId link);
  /// By name.
  [[nodiscard]] std::vector<const Actor*> all() const;

 private:
  bool describe_actor_group(std::uint64_t id, wire::Record::Builder record);

  Journal& journal_;
  std::unordered_map<ActorId, Actor> actors_;
  std::unordered_map<ActorId, std::weak_ptr<ActorGroup>> group_manager_;
  std::map<std::string, ActorId> names_;
  std::map<DriverId, std::set<ActorId>> by_driver_;
  std::map<ClientId, std::set<ActorId>> by_lessee_;
  std::map<LinkId, std::set<ActorId>> by_watcher_;
  std::deque<ActorId> expired_;
  std::uint64_t invented_ = 0;
};

}  // namespace rlrun::head
