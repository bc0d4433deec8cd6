// What `rlrun doctor` finds on a node.
#pragma once

#include "runtime/node/common/node_spec.hpp"

namespace rlrun::node {

struct Finding {
  std::string topic;
  wire::Finding::Level level;
  std::string text;
};

struct NodeInfo {
  NodeSpec node;
  Address address;
  std::string transport;  ///< Empty without UCX.
};

/// All that needs no other node. It is of this process, whose limits its workers inherit.
std::vector<Finding> examine_host(const NodeInfo& node_info);

}  // namespace rlrun::node
