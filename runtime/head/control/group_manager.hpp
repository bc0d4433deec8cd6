// The manager of actor groups: it finds them by name, resizes them and notifies the clients that
// subscribe to them.
//
// 1. Only one resize of a group is in progress at a time.
// 2. A resize completes only when every subscriber has acknowledged it. A subscriber does so once
//    it has received the replies to its calls to the members being removed. Only then are those
//    members killed.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "runtime/head/control/actor_factory.hpp"

namespace rlrun::head {

class GroupManager {
 public:
  GroupManager(link::Io& io, ActorTable& actor_table, ActorFactory& actor_factory,
               ActorLifecycle& lifecycle)
      : io_(io), actor_table_(actor_table), actor_factory_(actor_factory), lifecycle_(lifecycle) {}

  /// Registers an actor group that was just created, or was read from the journal after the head
  /// restarted. If that restart interrupted a resize of the group, the resize continues.
  void add(const std::shared_ptr<ActorGroup>& actor_group);
  void find(const link::ReplyTo& reply_to, const std::string& name);
  /// Answers with the group's members, and subscribes the requesting client to membership changes.
  void watch(const link::ReplyTo& reply_to, ActorId group);
  void resize(const link::ReplyTo& reply_to, wire::Resize::Reader request);
  /// Records that a subscribed client has acknowledged the actor group's current resize.
  void on_seen(LinkId link, ActorId group);
  void on_closed(LinkId link);
  void forget(DriverId driver);

 private:
  /// A queued resize request.
  struct Resize {
    link::ReplyTo reply_to;
    std::size_t size = 0;
    std::uint64_t seed = 0;
  };
  /// An actor group, with the clients that subscribe to its membership and its pending resizes.
  struct Entry {
    std::shared_ptr<ActorGroup> actor_group;
    std::set<LinkId> watchers{};
    /// The pending requests to resize the actor group. The first one is in progress.
    std::deque<Resize> resizes{};
    /// The connections of the subscribers that have not yet acknowledged the current resize.
    std::set<LinkId> unacknowledged{};
  };

  [[nodiscard]] bool lives(const ActorGroup& actor_group);
  void write(wire::GroupState::Builder to, const ActorGroup& actor_group);
  void begin_resize(Entry& entry);
  std::optional<Failure> change_members(Entry& entry, const Resize& resize);
  void kill_leaving_members(Entry& entry);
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
