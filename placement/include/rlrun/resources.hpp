// Types that describe nodes, the resources that they offer and actors request, and placement
// strategies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace rlrun {

/// The amounts of custom resources, by name. Use it as a std::map. It is a separate type because,
/// with a plain map, GCC 12 wrongly warns of an uninitialized value wherever users write
/// `{.resources = {...}, .on = ...}`. A destructor that is not inlined avoids the warning.
struct CustomResources : std::map<std::string, double> {
  using map::map;
  CustomResources() = default;
  CustomResources(map amounts) : map(std::move(amounts)) {}  // NOLINT(google-explicit-constructor)
  CustomResources(const CustomResources&) = default;
  CustomResources(CustomResources&&) = default;
  CustomResources& operator=(const CustomResources&) = default;
  CustomResources& operator=(CustomResources&&) = default;
  [[gnu::noinline]] ~CustomResources() = default;
};

/// The resources that a node offers or a request needs. Amounts are counted for scheduling, not
/// enforced. `gpus` is a whole number or a fraction below one.
struct Resources {
  double cpus = 0;
  double gpus = 0;
  std::size_t memory = 0;
  CustomResources custom{};
};

/// A node's labels, from `--label KEY=VALUE`. The label "hostname" is always set. The label "gpu"
/// is the GPU model, where that is known.
using Labels = std::map<std::string, std::string>;

/// A node of the cluster.
struct Node {
  std::string hostname;
  Resources resources;
  Labels labels;
  std::uint64_t id = 0;   ///< A unique id, which tells apart nodes with the same hostname.
  std::string address{};  ///< The numeric IP address at which other nodes can reach this node.
};

/// The strategy for placing a placement group's bundles on nodes.
enum class Placement {
  /// Places all bundles on one node if they fit, else under one network switch, else anywhere.
  pack,
  /// Places each bundle on a different node if there are enough nodes, and otherwise spreads the
  /// bundles as evenly as they fit.
  spread,
  /// Requires all bundles to be on one node.
  strict_pack,
  /// Requires each bundle to be on a different node.
  strict_spread,
};

}  // namespace rlrun
