// Tracks the nodes that a launcher can still start or bring back. A resource request that would fit
// on such a node waits instead of being rejected as infeasible (guarantee P4).
#pragma once

#include "placement/cluster_resources.hpp"

namespace rlrun::placement {

/// A node pool: a set of identical nodes that a launcher can start.
struct Pool {
  std::string name;
  /// The resources that each node of the pool is known to offer. If CPUs, GPUs or memory are not
  /// given here, they are assumed to be ample until the pool's first node has joined.
  Overrides known{};
  std::size_t most = 1;
  /// Whether this node pool consists of one specific host, which always rejoins the cluster under
  /// the same hostname.
  bool is_one_host = false;
};

/// The node pools and their vacancies: the nodes that are not in the cluster but could still join.
class Pools {
 public:
  explicit Pools(const std::vector<Pool>& pools);

  void on_joined(const NodeResources& offer);
  void on_lost(NodeId node);
  /// Marks a lost node as expected to rejoin, until `stop_expecting` is called for it.
  void expect(const NodeResources& lost) { vacancies_.add(lost); }
  void stop_expecting(NodeId lost) { vacancies_.remove(lost); }

  /// Returns placeholders for the nodes that are not in the cluster now but could still join.
  [[nodiscard]] const ClusterResources& vacancies() const { return vacancies_; }
  /// Returns a placeholder for each node that the node pools could still start, ordered by pool
  /// name. Lost nodes that are expected to rejoin are not included.
  [[nodiscard]] std::vector<NodeResources> offers() const;

 private:
  struct Entry {
    Pool pool;
    NodeResources model;
    std::size_t present = 0;
    std::vector<NodeId> vacant{};
  };

  void recount(Entry& entry);

  std::map<std::string, Entry> entries_;
  std::map<NodeId, std::string> members_;
  ClusterResources vacancies_;
  std::uint64_t last_id_ = 0;
};

}  // namespace rlrun::placement
