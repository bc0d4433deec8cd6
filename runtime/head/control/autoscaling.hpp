// The head's side of autoscaling, for a launcher that can add and remove nodes.
#pragma once

#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::placement {
class Scheduler;
}

namespace rlrun::head {

class Autoscaling {
 public:
  Autoscaling(ClusterState& cluster_state, const placement::Scheduler& scheduler)
      : cluster_state_(cluster_state), scheduler_(scheduler) {}

  /// Answers with the nodes, which of them are idle, and how many more each pool needs.
  void send_needs(const link::ReplyTo& asker) const;

  /// Removes `node` if it is idle and has no object's only copy; otherwise fails the request. The
  /// head decides, since only it knows that nothing is being placed there at that moment.
  void dismiss(const link::ReplyTo& asker, NodeId node);

 private:
  [[nodiscard]] bool is_idle(NodeId node) const;

  ClusterState& cluster_state_;
  const placement::Scheduler& scheduler_;
};

}  // namespace rlrun::head
