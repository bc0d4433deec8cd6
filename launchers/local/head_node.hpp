// The node that hosts a cluster's head, and runs its program.
#pragma once

#include "launchers/local/own_head.hpp"
#include "launchers/local/own_node.hpp"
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
  };

  HeadNode(Parent& parent, const Launch& launch, Spec spec);
  /// The head goes first, so that it tells every daemon that this is no failure.
  ~HeadNode() { head_.end(); }

  [[nodiscard]] const std::string& name() const { return record_.name; }

  /// Returns the hostnames of the nodes so far, once there are `count` or `limit` is over.
  std::vector<std::string> await_nodes(std::size_t count, Duration limit);
  /// Runs the launch's program, passes signals on to it, and returns its status as a shell would.
  int run_program();
  /// Starts again the head or the daemon, if it has died. Returns why that cannot be, if it cannot.
  std::optional<std::string> tend();

 private:
  /// The cluster's record, for as long as this lasts.
  struct Published : discovery::Record {
    Published(discovery::Record record, const Address& address);
    Published(const Published&) = delete;
    ~Published();
  };

  /// Null if `limit` is over first. Throws if the cluster is lost meanwhile.
  wire::Kept<wire::Message> ask(const link::Requester::Build& build, Duration limit);
  Child& start_program();
  void report_summary();

  Parent& parent_;
  const Launch& launch_;
  node::NodeSpec node_;
  Published record_;
  link::Credentials credentials_;
  OwnHead head_;
  OwnNode daemon_;
  bool is_up_ = false;  ///< What dies before that is not worth starting again.
};

/// A name that no other cluster has.
std::string invent_cluster_name();

}  // namespace rlrun::launchers
