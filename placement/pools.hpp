// The nodes that a launcher can bring, or bring back. What one of them could hold waits (P4).
#pragma once

#include "placement/cluster_resources.hpp"

namespace rlrun::placement {

/// Nodes that are alike.
struct Pool {
  std::string name;
  /// What each is known to offer. Until one has joined, it may have any amount of the rest.
  Overrides known{};
  std::size_t most = 1;
  bool is_one_host = false;  ///< Its node comes back under the same name.
};

class Pools {
 public:
  explicit Pools(const std::vector<Pool>& pools);

  void on_joined(const NodeResources& offer);
  void on_lost(NodeId node);
  /// Between these, a lost node counts as one that could still come.
  void expect(const NodeResources& lost) { vacancies_.add(lost); }
  void stop_expecting(NodeId lost) { vacancies_.remove(lost); }

  /// An imagined node for each that could still come.
  [[nodiscard]] const ClusterResources& vacancies() const { return vacancies_; }
  /// The same, by the pools' names.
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
