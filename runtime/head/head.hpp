// The head's services, on whatever links and disk they are given.
#pragma once

#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

class Head {
 public:
  /// It goes on from what `disk` has. Links may open once `on_ready` has run, in a service.
  Head(const ClusterSpec& cluster, const std::function<link::Io&()>& add_service,
       JournalStorage& disk, Action on_ready);
  ~Head();

  Clock& control_service();
  /// In the control service.
  void shut_down(Action done);

 private:
  struct Services;
  std::unique_ptr<Services> services_;
};

}  // namespace rlrun::head
