// A node other than the head's.
#pragma once

#include "launchers/common/daemon_process.hpp"

namespace rlrun::launchers {

class WorkerNode {
 public:
  /// It throws `Unreachable` while it is too early.
  using FindHead = std::function<discovery::Contact()>;

  /// Waits for the head, and starts the daemon. `address` is this node's, if that is settled.
  WorkerNode(Subreaper& parent, const Launch& launch, const FindHead& find_head,
             std::string address = "");

  /// To be called whenever a child has ended. Returns the launcher's status once this node is out
  /// of the cluster for good: 0 if the cluster has ended in order.
  std::optional<int> tend();

  /// Tends until then, or until a signal asks to end: then the node departs, and the result is 0.
  int serve();

  [[nodiscard]] const discovery::Contact& head() const { return head_; }
  /// Whether it is out because the head answers no more.
  [[nodiscard]] bool has_lost_head() const { return has_lost_head_; }

 private:
  Subreaper& parent_;
  discovery::Contact head_;
  std::optional<DaemonProcess> node_;
  bool has_lost_head_ = false;
};

}  // namespace rlrun::launchers
