// The cluster's node table and failure detector.
//
// A node is declared lost only when none of its processes can still act (guarantee S2): its lease has
// expired, it has reported that its workers are gone, or its launcher has started another daemon. A
// closed link proves none of these.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "runtime/head/journal/journal.hpp"

namespace rlrun::head {

class Membership {
 public:
  /// The head's record of one node, as represented by its launcher's latest daemon.
  struct Member {
    placement::NodeResources offer;
    wire::Kept<wire::Join> join;
    std::uint64_t arrival = 0;
    /// The ids of the launcher's earlier daemons.
    std::vector<NodeId> formerly{};
    bool alive = true;
    bool left = false;  ///< Whether the node left on purpose, so that its loss is not a failure.
    LinkId link{};
    TimePoint heard{};

    [[nodiscard]] NodeId id() const { return NodeId{offer.node.id}; }
  };

  /// The receiver of membership changes.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// When a daemon replaces another, this is called before `on_node_lost` is called for the old
    /// daemon.
    virtual void on_node_joined(const Member& node) = 0;
    virtual void on_node_lost(const Member& node, const std::string& why) = 0;
  };

  /// Returns when the deputy (the daemon on the head's node) last extended a lease on behalf of the
  /// stopped head, on the monotonic clock.
  using LastVouched = std::function<TimePoint()>;

  /// With a `timeout` of zero, a connected node never times out.
  Membership(Journal& journal, Duration timeout, LastVouched last_vouched, Listener& listener);
  /// Restores the nodes from the journal, and gives every live one a full lease.
  void restore(const Records& records);

  /// Admits a new or reconnecting daemon. Returns false if that daemon has been declared lost or
  /// has been replaced.
  bool join(LinkId link, wire::Join::Reader join);
  /// Renews the lease of the node on `link`. Returns false if there is no such live node.
  bool on_heartbeat(LinkId link);
  /// Declares a node lost after it has reported that all its workers are gone.
  void on_leave(LinkId link, const std::string& why);
  /// Like `on_leave`, but for a node that leaves on purpose.
  void on_departure(LinkId link);
  /// Shuts down and removes a live node, which must be idle.
  void dismiss(NodeId node);
  void on_closed(LinkId link);
  /// Runs `action` once the head's node has joined, and `count` nodes are alive.
  void await(std::size_t count, Action action);

  /// Returns the live node with this id, or null. The next two functions also return null unless
  /// they find a live node.
  [[nodiscard]] const Member* find(NodeId node) const;
  [[nodiscard]] const Member* on_machine(const std::string& machine) const;
  /// Returns `node`, or the daemon that its launcher has started in its place.
  [[nodiscard]] const Member* heir_of(NodeId node) const;

  /// Returns one member per launcher, including the latest lost ones, with the head's node first.
  [[nodiscard]] std::vector<const Member*> all() const;
  [[nodiscard]] std::size_t living() const { return living_; }
  /// Returns how long the head waits for a disconnected node or driver.
  [[nodiscard]] Duration absence_limit() const;
  void write(wire::Status::Builder status) const;

 private:
  bool describe(std::uint64_t launcher, wire::Record::Builder record) const;
  void add(Member member);
  Member* behind(LinkId link);
  void watch(NodeId node);
  void lose(Member& member, const std::string& why);
  void forget_oldest_gone();
  void wake_waiters();

  Journal& journal_;
  Duration timeout_;
  LastVouched last_vouched_;
  Listener& listener_;
  std::map<std::uint64_t, Member> by_launcher_;
  /// The launcher of each node id, including the ids of replaced daemons.
  std::unordered_map<NodeId, std::uint64_t> launchers_;
  std::unordered_map<LinkId, NodeId> by_link_;
  std::deque<NodeId> gone_;  ///< The nodes that were lost or have left, oldest first.
  std::uint64_t next_arrival_ = 0;
  std::size_t living_ = 0;
  bool has_heads_node_ = false;
  std::multimap<std::size_t, Action> waiters_;
};

}  // namespace rlrun::head
