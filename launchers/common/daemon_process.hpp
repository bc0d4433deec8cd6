// This host as a node: the launcher's handle on its daemon.
#pragma once

#include "launchers/common/launch.hpp"
#include "launchers/common/supervised_process.hpp"
#include "runtime/discovery/head_client.hpp"
#include "runtime/node/daemon.hpp"

namespace rlrun::launchers {

/// All but the head's address. `host` is this node's address, or empty if it stays to itself.
/// It throws for flags that this node cannot meet, so call it before starting anything.
node::NodeSpec describe_node(const Launch& launch, const std::string& host);

/// A daemon that dies or is cut off is followed by another, once nothing of it is left.
class DaemonProcess {
 public:
  DaemonProcess(Subreaper& parent, node::NodeSpec node, link::Credentials credentials,
                std::string host);

  /// To be called whenever a child has ended. Returns the last daemon's status once there will be
  /// no other. Without `may_restart`, that is the first's.
  std::optional<ExitStatus> tend(bool may_restart);
  /// Such as "the daemon of node2 died of SIGKILL".
  [[nodiscard]] std::string describe(const ExitStatus& status) const;
  /// Ends it as a node that is meant to go, and not as a lost one.
  void depart() { daemon_.let_go("\n"); }

 private:
  node::NodeSpec node_;
  link::Credentials credentials_;
  std::string host_;
  SupervisedProcess daemon_;
  bool over_ = false;
};

}  // namespace rlrun::launchers
