// The cluster's nodes, with what is free on each.
#pragma once

#include <map>
#include <set>

#include "placement/node_resources.hpp"
#include "placement/packing.hpp"
#include "placement/request.hpp"

namespace rlrun::placement {

/// The resources reserved on each node for requests that are still waiting.
using Claims = std::map<NodeId, Amounts>;

/// The total and free resources of every node, indexed to find a node with room quickly. It also
/// counts each node's "tenants": the bundles on it, and the granted requests outside bundles.
class ClusterResources {
 public:
  /// Which resources count as available: those that are free `now`, or all of a node's resources,
  /// as if it were `empty`.
  enum class View { now, empty };

  /// A node on which a request does not fit, and what it lacks.
  struct Miss {
    NodeId node{};
    Shortage shortage;
  };

  void add(const NodeResources& offer);
  void remove(NodeId node);
  [[nodiscard]] bool has(NodeId node) const { return slots_.contains(node); }
  /// Returns whether the node exists and accepts any request. Some nodes accept only requests that
  /// ask for them by id or hostname.
  [[nodiscard]] bool takes_any(NodeId node) const {
    return has(node) && !slots_.at(node).only_by_name;
  }
  [[nodiscard]] const ResourcePool& resource_pool(NodeId node) const { return slots_.at(node).now; }
  [[nodiscard]] const std::string& hostname(NodeId node) const {
    return slots_.at(node).node.hostname;
  }

  /// Returns the resources in use on a node, or none if the node is gone.
  [[nodiscard]] Resources taken_on(NodeId node) const;

  /// Returns an assignment on a node that has room. It picks the node with the fewest allocations,
  /// which spreads actors across nodes. It uses an index instead of scanning all nodes.
  std::optional<Assignment> find_assignment(const Amounts& wanted, const Filter& filter,
                                            const Claims& claims);
  /// `take` allocates resources and `give_back` releases them. They change the node's count of
  /// allocations by `tenants`, and do nothing if the node is gone.
  void take(const Assignment& assignment, int tenants = 1);
  void give_back(const Assignment& assignment, int tenants = 1);

  [[nodiscard]] bool could_hold(const Amounts& wanted, const Filter& filter, View view) const;
  /// Among the nodes on which `wanted` does not fit, returns the one that comes closest. Under
  /// `View::now`, only nodes that could hold the request if they were empty count.
  [[nodiscard]] std::optional<Miss> closest_miss(const Amounts& wanted, const Filter& filter,
                                                 View view, const Claims& claims) const;
  /// Returns the nodes that pass `filter`, each with its available resources less those that
  /// `claims` reserves for waiting requests. Nodes with the most free GPUs, then CPUs, come first.
  [[nodiscard]] std::vector<Candidate> candidates(const Filter& filter, View view,
                                                  const Claims& claims) const;

 private:
  /// The state of one node.
  struct Slot {
    Node node;
    std::string network_switch;
    ResourcePool now, empty;
    std::uint64_t arrival = 0;
    int tenants = 0;
    bool only_by_name = false;
  };
  using Key = std::tuple<int, std::uint64_t, NodeId>;
  using Shape = std::pair<Amounts, Labels>;

  static Key key_of(const Slot& slot) { return {slot.tenants, slot.arrival, NodeId{slot.node.id}}; }
  static bool passes(const Slot& slot, const Filter& filter);
  static bool fits(const Slot& slot, const Shape& shape);
  const std::set<Key>& index_for(const Shape& shape);
  void list(const Slot& slot);
  void unlist(const Slot& slot);

  std::map<NodeId, Slot> slots_;
  /// An index from each recently requested combination of resource amounts and labels to the nodes
  /// that have room for it.
  std::map<Shape, std::set<Key>> indices_;
  std::uint64_t arrivals_ = 0;
};

const Amounts& claimed_on(const Claims& claims, NodeId node);

}  // namespace rlrun::placement
