// The node that hosts a cluster's head.
#pragma once

#include "launchers/common/daemon_process.hpp"
#include "launchers/common/head_process.hpp"
#include "launchers/common/provisioner_process.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::launchers {

/// Its destruction ends the cluster.
class HeadNode {
 public:
  struct Spec {
    discovery::Record record;  ///< Its id, address and hostname are filled in here.
    link::Listeners listeners;
    std::string host{};  ///< Of this node's daemon and workers.
    std::size_t expected_nodes = 1;
    std::vector<placement::Pool> pools{};
    ProvisionerProcess::Body fleet{};
  };
  struct Joined {
    std::string hostname, address, pool;
  };

  HeadNode(Subreaper& parent, const Launch& launch, Spec spec);
  ~HeadNode();

  [[nodiscard]] const std::string& name() const { return record_.name; }
  [[nodiscard]] ClusterId id() const { return record_.id; }

  /// Returns the nodes so far, once there are `count` or `limit` is over. This one is not counted
  /// if it only launches the others.
  std::vector<Joined> await_nodes(std::size_t count, Duration limit);
  /// Asks the drivers to stop, and gives them the time for a checkpoint.
  void stop_drivers();
  /// Says what has failed since the cluster began, if anything has.
  void report_summary();
  /// Starts again any service that has died. Returns why that cannot be, if it cannot.
  std::optional<std::string> tend();

 private:
  /// The cluster's record, for as long as this lasts.
  struct Published : discovery::Record {
    Published(discovery::Record record, const Address& address);
    Published(const Published&) = delete;
    ~Published();
  };

  /// Null if `limit` is over first. Throws if the cluster is lost meanwhile.
  wire::Kept<wire::Message> ask(const link::RpcClient::Build& build, Duration limit);

  Subreaper& parent_;
  const Launch& launch_;
  HeadPulse pulse_;
  node::NodeSpec node_;
  Published record_;
  link::Credentials credentials_;
  HeadProcess head_;
  DaemonProcess daemon_;
  std::optional<ProvisionerProcess> fleet_;
  bool is_up_ = false;  ///< What dies before that is not worth starting again.
};

/// The one that was asked for, or else one that no other cluster has.
std::string cluster_name(const Launch& launch);

}  // namespace rlrun::launchers
