// The node that hosts a cluster's head.
#pragma once

#include "launchers/common/daemon_process.hpp"
#include "launchers/common/head_process.hpp"
#include "launchers/common/provisioner_process.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::launchers {

/// Owns the processes of the head node: the head, the node daemon and the provisioner, if any.
/// Destroying it ends the cluster.
class HeadNode {
 public:
  struct Spec {
    /// The discovery record, through which other processes find the cluster. The caller may leave
    /// its id, address and hostname empty: they are filled in at startup.
    discovery::Record record;
    link::Listeners listeners;
    std::string host{};  ///< The IP address or hostname that this node's daemon and workers use.
    std::size_t expected_nodes = 1;
    std::vector<placement::Pool> pools{};
    /// The main function of the provisioner, the process that starts the cluster's other nodes. If
    /// it is empty, no provisioner is started.
    ProvisionerProcess::Body fleet{};
  };
  /// A node that has joined the cluster.
  struct Joined {
    std::string hostname, address, pool;
  };

  HeadNode(Subreaper& parent, const Launch& launch, Spec spec);
  ~HeadNode();

  [[nodiscard]] const std::string& name() const { return record_.name; }
  [[nodiscard]] ClusterId id() const { return record_.id; }

  /// Waits until `count` nodes have joined or `limit` has passed, and returns the nodes that have
  /// joined. The head node is not counted if its only role is to launch the others.
  std::vector<Joined> await_nodes(std::size_t count, Duration limit);
  /// Asks the drivers to stop, and gives them time to write a checkpoint.
  void stop_drivers();
  /// Tells the drivers that the job's time limit is near.
  void warn_of_time_limit();
  /// Prints a summary of the failures since the cluster started, if there were any.
  void report_summary();
  /// Restarts any of this node's processes that has died: the head, the node daemon, or the
  /// provisioner that starts other nodes. Returns an error message if a restart is not possible.
  std::optional<std::string> tend();

 private:
  /// The record through which other processes find the cluster's address. The constructor publishes
  /// the record, and the destructor removes it.
  struct Published : discovery::Record {
    Published(discovery::Record record, const Address& address);
    Published(const Published&) = delete;
    ~Published();
  };

  /// Sends the head a request and returns its answer, or null on failure or after `limit`. Throws
  /// if the cluster is lost meanwhile.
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
  /// Whether the cluster has finished starting. Until then, the head and the node daemon are not
  /// restarted if they die.
  bool is_up_ = false;
};

/// Returns the cluster name that the user gave, or else a random one.
std::string cluster_name(const Launch& launch);

}  // namespace rlrun::launchers
