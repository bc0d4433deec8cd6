// Tracks the cluster's nodes and the free resources of each.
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
/// counts each node's allocations, called "tenants". A placement-group bundle counts as one, and so
/// does each actor or task worker that is not in a bundle.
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
  /// Returns whether the node exists and is open to general scheduling. A node that is not accepts
  /// only requests that name it by id or hostname.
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
  /// `take` allocates resources and `give_back` releases them. `tenants` is the number of
  /// allocations to add to or subtract from the node's count. Both do nothing if the node is gone.
  void take(const Assignment& assignment, int tenants = 1);
  void give_back(const Assignment& assignment, int tenants = 1);

  [[nodiscard]] bool could_hold(const Amounts& wanted, const Filter& filter, View view) const;
  /// Among the nodes that lack room for `wanted`, returns the one that lacks the least. When `view`
  /// selects the currently free resources, nodes that are too small even when idle are ignored.
  [[nodiscard]] std::optional<Miss> closest_miss(const Amounts& wanted, const Filter& filter,
                                                 View view, const Claims& claims) const;
  /// Returns the nodes that pass `filter`, each with its available resources minus those reserved
  /// for waiting requests (`claims`). Nodes with the most free GPUs, then CPUs, come first.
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
