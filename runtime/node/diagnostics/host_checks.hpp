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
  std::string transport;  ///< The name of the object transport; empty without UCX.
};

/// Runs all checks that need no other node. They examine this process, whose limits its workers
/// inherit.
std::vector<Finding> examine_host(const NodeInfo& node_info);

}  // namespace rlrun::node
