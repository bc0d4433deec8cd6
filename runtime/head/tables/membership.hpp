// The cluster's node table and failure detector.
//
// A node is declared lost only when none of its processes can still act (guarantee S2): its
// heartbeat lease has expired, it has reported that its workers are gone, or its launcher has
// started a replacement daemon. A closed connection proves none of these.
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
  /// The head's record of one node. If the node's daemon is restarted, the record describes the
  /// latest daemon.
  struct Member {
    placement::NodeResources offer;
    wire::Kept<wire::Join> join;
    std::uint64_t arrival = 0;
    /// The node's earlier ids. It gets a new id each time its launcher restarts its daemon.
    std::vector<NodeId> formerly{};
    bool alive = true;
    bool left = false;  ///< Whether the node left on purpose, so that its loss is not a failure.
    LinkId link{};
    TimePoint heard{};

    [[nodiscard]] NodeId id() const { return NodeId{offer.node.id}; }
  };

  /// The callbacks that report when a node joins the cluster or is lost.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// Called when a node daemon joins the cluster. If the daemon replaces an earlier one, the join
    /// is reported before the loss of the earlier daemon.
    virtual void on_node_joined(const Member& node) = 0;
    virtual void on_node_lost(const Member& node, const std::string& why) = 0;
  };

  /// While the head process is suspended, the daemon on the same node answers heartbeats for it.
  /// This callback returns the time of the latest such answer, on the monotonic clock.
  using LastVouched = std::function<TimePoint()>;

  /// With a `timeout` of zero, a connected node never times out.
  Membership(Journal& journal, Duration timeout, LastVouched last_vouched, Listener& listener);
  /// Restores the nodes from the journal, and restarts the heartbeat timeout of every live one.
  void restore(const Records& records);

  /// Admits a new or reconnecting daemon. Returns false if that daemon has been declared lost or
  /// has been replaced.
  bool join(LinkId link, wire::Join::Reader join);
  /// Resets the heartbeat timeout of the node that uses the given connection. Returns false if no
  /// live node uses that connection.
  bool on_heartbeat(LinkId link);
  /// Declares a node lost after it has reported that all its workers are gone.
  void on_leave(LinkId link, const std::string& why);
  /// Removes a node that leaves on purpose and has reported that all its workers are gone. This
  /// does not count as a failure.
  void on_departure(LinkId link);
  /// Tells a node's daemon to shut down, and removes the node from the cluster. The node must be
  /// alive and idle.
  void dismiss(NodeId node);
  void on_closed(LinkId link);
  /// Runs `action` once the head's node has joined, and `count` nodes are alive.
  void await(std::size_t count, Action action);

  /// Returns the live node with this id, or null. The next two lookups also ignore dead nodes.
  [[nodiscard]] const Member* find(NodeId node) const;
  [[nodiscard]] const Member* on_machine(const std::string& machine) const;
  /// Returns the node that has the id `node`, or that had it before its daemon was restarted.
  [[nodiscard]] const Member* heir_of(NodeId node) const;

  /// Returns all nodes, including recently lost ones, with the head's node first. A node whose
  /// daemon was restarted appears only once.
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
  /// Maps each node id to the id of the launcher that started the node's daemon. The old ids of
  /// restarted nodes are included.
  std::unordered_map<NodeId, std::uint64_t> launchers_;
  std::unordered_map<LinkId, NodeId> by_link_;
  std::deque<NodeId> gone_;  ///< The nodes that were lost or have left, oldest first.
  std::uint64_t next_arrival_ = 0;
  std::size_t living_ = 0;
  bool has_heads_node_ = false;
  std::multimap<std::size_t, Action> waiters_;
};

}  // namespace rlrun::head
