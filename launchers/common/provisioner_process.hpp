// The launcher's handle on the provisioner: the process that starts the cluster's other nodes, over
// ssh or in a cloud.
#pragma once

#include "launchers/common/supervised_process.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// The context that the provisioner's main function receives.
struct Fleet {
  Subreaper& parent;
  discovery::Contact head;
  /// A descriptor that becomes readable when the provisioner must end.
  int lifeline;
  bool is_restart;  ///< Whether this provisioner replaces one that was killed.

  /// Sleeps until a child ends or `limit` has passed. Returns false once the cluster is ending.
  [[nodiscard]] bool goes_on_after(Duration limit) const;
};

/// Runs the provisioner, and restarts it if it is killed. It is a separate process so that it can
/// block on slow commands, and can clean up after a launcher that was killed.
class ProvisionerProcess {
 public:
  /// The provisioner's main function. If it throws, the cluster ends.
  using Body = std::function<void(const Fleet&)>;

  ProvisionerProcess(Subreaper& parent, discovery::Contact head, Body body);
  ~ProvisionerProcess();

  /// Restarts the provisioner if it was killed. Returns why the cluster must end, if it must.
  std::optional<std::string> tend();
  void let_go() { process_.let_go(); }

 private:
  Fd cause_ = make_memory_file("cause");
  bool is_restart_ = false;
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
