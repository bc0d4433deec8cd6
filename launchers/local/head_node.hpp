// The node that hosts a cluster's head, and runs its program.
#pragma once

#include "launchers/local/own_node.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::launchers {

/// Its destruction ends the cluster.
class HeadNode {
 public:
  struct Spec {
    discovery::Record record;  ///< Its id, address and hostname are filled in here.
    link::Listeners listeners;
    std::string host{};  ///< Of this node's daemon and workers.
    std::size_t expected_nodes = 1;
  };

  HeadNode(Parent& parent, const Launch& launch, Spec spec);
  ~HeadNode();

  [[nodiscard]] const std::string& name() const { return record_.name; }

  /// Returns the hostnames of the nodes so far, once there are `count` or `limit` is over.
  std::vector<std::string> await_nodes(std::size_t count, Duration limit);
  /// Runs the launch's program, passes signals on to it, and returns its status as a shell would.
  int run_program();
  /// Which of this node's services has ended, and how.
  std::optional<std::string> loss();

 private:
  Child& start_program();

  Parent& parent_;
  const Launch& launch_;
  node::NodeSpec node_;
  discovery::Record record_;
  link::Credentials credentials_;
  Tethered head_;
  Tethered daemon_;
};

/// A name that no other cluster has.
std::string invent_cluster_name();

}  // namespace rlrun::launchers
