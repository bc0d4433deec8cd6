// The head's services: the control service, the object directory and the journal's writer. The
// links and the journal storage are passed in, so a simulation can supply its own.
#pragma once

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/cluster_spec.hpp"

namespace rlrun::head {

class Head {
 public:
  /// Restores the state that is journaled in `disk`. Links may open only after `on_ready` has run,
  /// which happens in the control service.
  Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service,
       JournalStorage& disk, Action on_ready);
  ~Head();

  Clock& control_service();
  /// Shuts the cluster down and then runs `done`. Call it in the control service.
  void shut_down(Action done);

 private:
  struct Services;
  std::unique_ptr<Services> services_;
};

}  // namespace rlrun::head
