// The resource requests that the scheduler receives, and the allocations that it grants.
#pragma once

#include <rlrun/resources.hpp>

#include <string>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::placement {

/// Identifies a request, and later its grant.
enum class RequestId : std::uint64_t {};

/// A constraint on the nodes that a request may use.
struct Filter {
  NodeId node{};    ///< The only node allowed, if set.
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
  /// The scheduler prefers this node if it currently has enough free resources.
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

/// Where a granted request or a bundle is placed. With the original request, this is all that
/// `Scheduler::restore` needs to rebuild the allocation.
struct Position {
  NodeId node{};
  std::vector<std::size_t> gpus{};  ///< The GPUs' indices in the node or in the bundle.
  std::size_t bundle = 0;
};

}  // namespace rlrun::placement
