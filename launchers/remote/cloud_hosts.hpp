// Creates the VMs of a cluster with a remote head. The cloud's credentials stay on this host, so
// the head is given its hosts, and cannot replace or add any.
#pragma once

#include "base/process/signals.hpp"
#include "launchers/cloud/provider.hpp"
#include "launchers/cloud/teardown.hpp"
#include "launchers/remote/plan.hpp"
#include "launchers/remote/remote_head.hpp"

namespace rlrun::remote {

class CloudHosts {
 public:
  /// Throws for a pool that could grow, and if VMs with the cluster's tag exist. A signal in
  /// `signals` interrupts the later waits.
  CloudHosts(const cloud::Cloud& cloud, SignalQueue& signals);

  /// Creates all VMs, and makes the first the head's host. It sets the host and folder of `remote`,
  /// and returns the head's plan.
  Plan create(RemoteHead& remote, const launchers::Launch& launch);
  /// The VMs that may exist although no list has shown them.
  [[nodiscard]] const cloud::UnconfirmedVms& unconfirmed() const { return unconfirmed_; }

 private:
  std::vector<cloud::Vm> create_vms();
  void await_ssh(const Connection& connection);
  /// Sleeps for a moment. Throws if a signal has come, or with `problem` once the boot has taken
  /// too long.
  void pause(const std::string& problem);

  const cloud::Cloud& cloud_;
  SignalQueue& signals_;
  TimePoint deadline_;
  cloud::UnconfirmedVms unconfirmed_{.others = false};
};

}  // namespace rlrun::remote
