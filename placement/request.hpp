// The resource requests that the scheduler receives, and the allocations that it grants.
#pragma once

#include <rlrun/resources.hpp>

#include <string>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::placement {

/// Identifies a resource request. The allocation that satisfies the request keeps the same id.
enum class RequestId : std::uint64_t {};

/// A constraint on the nodes that a request may use.
struct Filter {
  NodeId node{};    ///< If set, the request may use only this node.
  Labels labels{};  ///< A node must have all of these labels.

  auto operator<=>(const Filter&) const = default;
};

/// A request for the resources of one actor or task worker.
struct Request {
  static constexpr int kAnyBundle = -1;

  Resources resources{};
  Filter filter{};
  RequestId group{};  ///< The placement group whose bundles supply the resources, if any.
  int bundle = kAnyBundle;
  /// The preferred node. The scheduler uses it if it currently has enough free resources.
  NodeId preferred{};
};

/// A request for a placement group.
struct GroupRequest {
  std::vector<Resources> bundles{};
  Placement strategy = Placement::pack;
  Filter filter{};
};

/// The node and the GPUs that a request was given.
struct Grant {
  NodeId node{};
  std::vector<std::string> gpu_ids{};
};

/// The node and GPUs that were allocated to a request or a placement-group bundle. Together with
/// the original request, this is enough to rebuild the allocation after a head restart.
struct Position {
  NodeId node{};
  std::vector<std::size_t> gpus{};  ///< The GPUs' indices in the node or in the bundle.
  std::size_t bundle = 0;
};

}  // namespace rlrun::placement
