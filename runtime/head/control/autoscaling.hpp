// What the head does for a launcher that can add and remove nodes.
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

  void send_needs(const link::ReplyTo& asker) const;

  /// The head decides, since only it can know that nothing is placed there at the same moment.
  void dismiss(const link::ReplyTo& asker, NodeId node);

 private:
  [[nodiscard]] bool is_idle(NodeId node) const;

  ClusterState& cluster_state_;
  const placement::Scheduler& scheduler_;
};

}  // namespace rlrun::head
