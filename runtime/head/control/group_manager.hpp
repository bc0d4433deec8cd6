// Groups of actors, as their members come and go.
//
// 1. A group is resized once at a time.
// 2. A resize is over only when every process that knows the group has seen it, and has its answers
//    from the members that leave. Only then are those killed.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "runtime/head/control/actor_factory.hpp"

namespace rlrun::head {

class GroupManager {
 public:
  GroupManager(ClusterState& cluster_state, ActorFactory& actor_factory, ActorLifecycle& lifecycle)
      : io_(cluster_state.journal),
        actor_table_(cluster_state.actor_table),
        actor_factory_(actor_factory),
        lifecycle_(lifecycle) {}

  /// Also for a group from the journal, whose resize it then finishes.
  void add(const std::shared_ptr<ActorGroup>& actor_group);
  void find(const link::ReplyTo& asker, const std::string& name);
  /// Answers with the members, and tells of each change.
  void watch(const link::ReplyTo& asker, ActorId group);
  void resize(const link::ReplyTo& asker, wire::Resize::Reader request);
  void on_seen(LinkId link, ActorId group);
  void on_closed(LinkId link);
  void forget(DriverId driver);

 private:
  struct Resize {
    link::ReplyTo asker;
    std::size_t size = 0;
    std::uint64_t seed = 0;
  };
  struct Entry {
    std::shared_ptr<ActorGroup> actor_group;
    std::set<LinkId> watchers{};
    std::deque<Resize> resizes{};  ///< The first is under way.
    std::set<LinkId> unaware{};
  };

  [[nodiscard]] bool lives(const ActorGroup& actor_group);
  void write(wire::GroupState::Builder to, const ActorGroup& actor_group);
  void begin_resize(Entry& entry);
  std::optional<Failure> change_members(Entry& entry, const Resize& resize);
  void dismiss_leavers(Entry& entry);
  void end_resize(ActorId group, const std::optional<Failure>& failure);

  link::Io& io_;
  ActorTable& actor_table_;
  ActorFactory& actor_factory_;
  ActorLifecycle& lifecycle_;
  std::map<ActorId, Entry> entries_;
  std::map<std::string, ActorId> names_;
  std::map<LinkId, std::set<ActorId>> by_link_;
};

}  // namespace rlrun::head
