// The checks that `rlrun doctor` runs on each node.
#pragma once

#include "runtime/node/common/node_spec.hpp"

namespace rlrun::node {

/// The result of one check.
struct Finding {
  std::string topic;
  wire::Finding::Level level;
  std::string text;
};

/// The daemon's configuration, as the checks need it.
struct NodeInfo {
  NodeSpec node;
  Address address;
  /// The name of the UCX transport that carries objects; empty if UCX is not used.
  std::string transport;
};

/// Runs all checks that need no other node. They examine the daemon's own process, since workers
/// inherit its resource limits.
std::vector<Finding> examine_host(const NodeInfo& node_info);

}  // namespace rlrun::node
