// The nodes of a cluster, and whether each is alive.
//
// A node is lost only when nothing of it can still act (S2): its lease has run out, it has said
// that it is empty, or its launcher has started another daemon. A closed link shows none of these.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "runtime/head/journal/journal.hpp"

namespace rlrun::head {

class Membership {
 public:
  struct Member {
    placement::NodeResources offer;
    wire::Kept<wire::Join> join;
    std::uint64_t arrival = 0;
    std::vector<NodeId> formerly{};
    bool alive = true;
    bool left = false;  ///< It was meant to go, so its loss is no failure.
    LinkId link{};
    TimePoint heard{};

    [[nodiscard]] NodeId id() const { return NodeId{offer.node.id}; }
  };

  class Listener {
   public:
    virtual ~Listener() = default;
    /// A new daemon's comes before the loss of the one that it replaces.
    virtual void on_node_joined(const Member& node) = 0;
    virtual void on_node_lost(const Member& node, const std::string& why) = 0;
  };

  /// When the deputy last extended a lease for a stopped head, on the monotonic clock.
  using LastVouched = std::function<TimePoint()>;

  /// With a `timeout` of zero, a node that has a link is never lost.
  Membership(Journal& journal, Duration timeout, LastVouched last_vouched, Listener& listener);
  /// Every live node gets a full lease.
  void restore(const Records& records);

  /// Also for a node that comes back. False if that daemon is counted as lost.
  bool join(LinkId link, wire::Join::Reader join);
  /// False if it does not renew a lease.
  bool on_heartbeat(LinkId link);
  void on_leave(LinkId link, const std::string& why);
  void on_departure(LinkId link);
  /// Sends away a live node on which nothing runs.
  void dismiss(NodeId node);
  void on_closed(LinkId link);
  /// Runs `action` once the head's node has joined, and `count` in all.
  void await(std::size_t count, Action action);

  /// Each of these is null unless there is such a live node.
  [[nodiscard]] const Member* find(NodeId node) const;
  [[nodiscard]] const Member* on_machine(const std::string& machine) const;
  /// That node, or the daemon that its launcher has started since.
  [[nodiscard]] const Member* heir_of(NodeId node) const;

  /// One for each launcher, the head's first. The lost are included.
  [[nodiscard]] std::vector<const Member*> all() const;
  [[nodiscard]] std::size_t living() const { return living_; }
  /// How long a node or a driver that has no link is waited for.
  [[nodiscard]] Duration absence_limit() const;
  void write(wire::Status::Builder status) const;

 private:
  bool describe(std::uint64_t launcher, wire::Record::Builder record) const;
  void add(Member member);
  Member* behind(LinkId link);
  void watch(NodeId node);
  void lose(Member& member, const std::string& why);
  void wake_waiters();

  Journal& journal_;
  Duration timeout_;
  LastVouched last_vouched_;
  Listener& listener_;
  std::map<std::uint64_t, Member> by_launcher_;
  std::unordered_map<NodeId, std::uint64_t> launchers_;  ///< Of former nodes too.
  std::unordered_map<LinkId, NodeId> by_link_;
  std::size_t living_ = 0;
  bool has_heads_node_ = false;
  std::multimap<std::size_t, Action> waiters_;
};

}  // namespace rlrun::head
