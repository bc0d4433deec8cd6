// The launcher's handle on the provisioner: the process that starts the cluster's other nodes, over
// ssh or in a cloud.
#pragma once

#include "launchers/common/supervised_process.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// The arguments of the provisioner, the process that starts the cluster's other nodes.
struct Fleet {
  Subreaper& parent;
  discovery::Contact head;
  /// A file descriptor that becomes readable when the provisioner process must exit.
  int lifeline;
  bool is_restart;  ///< Whether this provisioner replaces one that was killed.

  /// Sleeps until a child process exits or `limit` has passed. Returns false once the cluster is
  /// shutting down.
  [[nodiscard]] bool goes_on_after(Duration limit) const;
};

/// Runs the provisioner, which starts the cluster's other nodes, and restarts it if it is killed.
/// The provisioner is a separate process so that it can block on slow commands, and can clean up if
/// the launcher is killed.
class ProvisionerProcess {
 public:
  /// The provisioner's main function. If it throws, the cluster ends.
  using Body = std::function<void(const Fleet&)>;

  ProvisionerProcess(Subreaper& parent, discovery::Contact head, Body body);
  ~ProvisionerProcess();

  /// Restarts the provisioner process if it was killed. Returns an error message if the cluster
  /// must shut down, and nothing otherwise.
  std::optional<std::string> tend();
  void let_go() { process_.let_go(); }

 private:
  Fd cause_ = make_memory_file("cause");
  bool is_restart_ = false;
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
