// The launcher's side of a node other than the head node: it finds the head and runs the daemon.
#pragma once

#include "launchers/common/daemon_process.hpp"

namespace rlrun::launchers {

class WorkerNode {
 public:
  /// A function that returns the head's address and credentials. It throws `Unreachable` while the
  /// head is not up yet.
  using FindHead = std::function<discovery::Contact()>;

  /// Waits for the head, and starts the daemon. `address` is this node's, or empty to choose one.
  WorkerNode(Subreaper& parent, const Launch& launch, const FindHead& find_head,
             std::string address = "");

  /// Restarts the daemon if it has died. Call it whenever a child has ended. Returns the launcher's
  /// exit status once this node has left the cluster for good: 0 if the cluster shut down cleanly.
  std::optional<int> tend();

  /// Supervises the daemon until this node has left the cluster for good, and returns the
  /// launcher's exit status. On a termination signal, the node leaves gracefully and the status is
  /// 0.
  int serve();

  [[nodiscard]] const discovery::Contact& head() const { return head_; }
  /// Returns whether the node left because the head no longer answers.
  [[nodiscard]] bool has_lost_head() const { return has_lost_head_; }

 private:
  Subreaper& parent_;
  discovery::Contact head_;
  std::optional<DaemonProcess> node_;
  bool has_lost_head_ = false;
};

}  // namespace rlrun::launchers
