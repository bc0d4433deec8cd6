// The head's side of autoscaling, for a launcher that can add and remove nodes.
#pragma once

#include "runtime/head/tables/drivers.hpp"
#include "runtime/head/tables/membership.hpp"

namespace rlrun::placement {
class Scheduler;
}

namespace rlrun::head {

class Autoscaling {
 public:
  /// References to the head's state tables, such as its nodes and drivers, that autoscaling uses.
  struct Tables {
    Membership& nodes;
    const Drivers& drivers;
  };

  Autoscaling(Journal& journal, DirectoryApi& directory_api, Tables tables,
              const placement::Scheduler& scheduler)
      : journal_(journal), directory_api_(directory_api), tables_(tables), scheduler_(scheduler) {}

  /// Answers with the list of nodes, which of them are idle, and how many more nodes each node pool
  /// needs.
  void send_needs(const link::ReplyTo& reply_to) const;

  /// Removes `node` if it is idle and does not store the only copy of any object; otherwise fails
  /// the request. The head makes this check, not the autoscaler, since only the head knows that
  /// nothing is being placed on the node at that moment.
  void dismiss(const link::ReplyTo& reply_to, NodeId node);

 private:
  [[nodiscard]] bool is_idle(NodeId node) const;

  Journal& journal_;
  DirectoryApi& directory_api_;
  Tables tables_;
  const placement::Scheduler& scheduler_;
};

}  // namespace rlrun::head
