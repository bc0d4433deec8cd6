// The launcher's handle on the daemon that makes this host a node.
#pragma once

#include "launchers/common/launch.hpp"
#include "launchers/common/supervised_process.hpp"
#include "runtime/discovery/head_client.hpp"
#include "runtime/node/daemon.hpp"

namespace rlrun::launchers {

/// Returns the settings for this node's daemon, with the head's address left unset. `host` is this
/// node's address, or empty if it accepts no network connections. Throws if this machine cannot
/// provide what the command-line flags ask for, so call it before starting any process.
node::NodeSpec describe_node(const Launch& launch, const std::string& host);

/// Runs the node daemon. A daemon that dies or is cut off from the head is restarted, once all its
/// descendants are gone.
class DaemonProcess {
 public:
  DaemonProcess(Subreaper& parent, node::NodeSpec node, link::Credentials credentials,
                std::string host);

  /// Checks whether the daemon has died, and restarts it if `may_restart` is set. Call it whenever
  /// a child process exits. Returns the daemon's exit status if it has exited and will not be
  /// restarted.
  std::optional<ExitStatus> tend(bool may_restart);
  /// Returns a message such as "the daemon of node2 died of SIGKILL".
  [[nodiscard]] std::string describe(const ExitStatus& status) const;
  /// Asks the daemon to leave the cluster gracefully, so that the node does not count as lost.
  void depart() { daemon_.let_go("\n"); }

 private:
  node::NodeSpec node_;
  link::Credentials credentials_;
  std::string host_;
  SupervisedProcess daemon_;
  bool over_ = false;
};

}  // namespace rlrun::launchers
