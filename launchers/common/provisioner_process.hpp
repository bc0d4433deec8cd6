// The launcher's handle on the process that brings the cluster's other nodes.
#pragma once

#include "launchers/common/supervised_process.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// What that process is given.
struct Fleet {
  Subreaper& parent;
  discovery::Contact head;
  int lifeline;
  bool is_restart;  ///< The one before it was killed.

  /// Sleeps until a child ends or `limit` is over. False once the cluster is ending.
  [[nodiscard]] bool goes_on_after(Duration limit) const;
};

/// It is a process of its own, so that it can wait for slow commands, and can clear up after a
/// launcher that was killed.
class ProvisionerProcess {
 public:
  /// An exception ends the cluster.
  using Body = std::function<void(const Fleet&)>;

  ProvisionerProcess(Subreaper& parent, discovery::Contact head, Body body);
  ~ProvisionerProcess();

  /// Returns why the cluster must end, if it must.
  std::optional<std::string> tend();
  void let_go() { process_.let_go(); }

 private:
  Fd cause_ = make_memory_file("cause");
  bool is_restart_ = false;
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
