// What is asked of the scheduler.
#pragma once

#include <rlrun/resources.hpp>

#include <string>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::placement {

/// Names a request, and then what it was granted.
enum class RequestId : std::uint64_t {};

/// Which nodes will do.
struct Filter {
  NodeId node{};    ///< This node alone, if set.
  Labels labels{};  ///< Only nodes that have all of these.

  auto operator<=>(const Filter&) const = default;
};

struct Request {
  static constexpr int kAnyBundle = -1;

  Resources resources{};
  Filter filter{};
  RequestId group{};  ///< If set, the resources come out of that group's bundles.
  int bundle = kAnyBundle;
  NodeId preferred{};  ///< Taken if it has room now.
};

struct GroupRequest {
  std::vector<Resources> bundles{};
  Placement strategy = Placement::pack;
  Filter filter{};
};

struct Grant {
  NodeId node{};
  std::vector<std::string> gpu_ids{};
};

/// Where a grant or a bundle lies: with its request, enough to make it again.
struct Position {
  NodeId node{};
  std::vector<std::size_t> gpus{};  ///< By index, in the node or in the bundle.
  std::size_t bundle = 0;
};

}  // namespace rlrun::placement
