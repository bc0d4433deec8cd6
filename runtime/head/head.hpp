// Assembles the head's services: cluster control, the object directory, and the journal writer that
// saves their state. Networking and storage are injected, so a simulation can replace them.
#pragma once

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/cluster_spec.hpp"

namespace rlrun::head {

class Head {
 public:
  /// Restores the head's state from the journal in `disk`, and then runs `on_ready` on the control
  /// service's event loop. Do not accept connections before that.
  Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service,
       JournalStorage& disk, Action on_ready);
  ~Head();

  Clock& control_service();
  /// Shuts the cluster down and then runs `done`. Call it on the control service's event loop.
  void shut_down(Action done);

 private:
  struct Services;
  std::unique_ptr<Services> services_;
};

}  // namespace rlrun::head
