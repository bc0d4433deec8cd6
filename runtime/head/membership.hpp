// The nodes of a cluster, and whether each is alive.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <vector>

#include "runtime/link/links.hpp"

namespace rlrun::head {

class Membership {
 public:
  struct Member {
    placement::Offer offer;
    wire::Kept<wire::Join> join;
    LinkId link{};
    TimePoint heard{};
    bool alive = true;

    [[nodiscard]] NodeId id() const { return NodeId{offer.node.id}; }
  };
  using OnLoss = std::function<void(const Member&, const std::string& why)>;

  /// With a `timeout` of zero, only a closed link ends a node.
  Membership(link::Io& io, Duration timeout, OnLoss on_loss)
      : io_(io), timeout_(timeout), on_loss_(std::move(on_loss)) {}

  const Member& join(LinkId link, wire::Join::Reader join);
  void on_heartbeat(LinkId link);
  void on_closed(LinkId link);
  /// Runs `action` once the head's node has joined, and `count` in all.
  void await(std::size_t count, Action action);

  /// Each of these is null unless there is such a live node.
  [[nodiscard]] const Member* find(NodeId node) const;
  [[nodiscard]] const Member* behind(LinkId link) const;
  [[nodiscard]] const Member* on_machine(const std::string& machine) const;

  /// The head's node is first. The lost are included.
  [[nodiscard]] const std::list<Member>& all() const { return members_; }
  [[nodiscard]] std::size_t living() const { return by_link_.size(); }
  void write(wire::Status::Builder status) const;

 private:
  void watch(Member& member);
  void lose(Member& member, const std::string& why);
  void wake_waiters();

  link::Io& io_;
  Duration timeout_;
  OnLoss on_loss_;
  std::list<Member> members_;
  std::map<NodeId, Member*> by_id_;
  std::map<LinkId, Member*> by_link_;
  std::multimap<std::size_t, Action> waiters_;
};

}  // namespace rlrun::head
