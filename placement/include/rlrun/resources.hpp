// What nodes offer and actors ask for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace rlrun {

/// A map in all but name. With a plain one, GCC 12 wrongly warns of an uninitialized value wherever
/// users write `{.resources = {...}, .on = ...}`; it cannot look into this one's destructor.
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

/// Amounts are counted, not enforced. `gpus` is a whole number or a fraction below one.
struct Resources {
  double cpus = 0;
  double gpus = 0;
  std::size_t memory = 0;
  CustomResources custom{};
};

/// From `--label KEY=VALUE`. "hostname" is always set, and "gpu" where the model is known.
using Labels = std::map<std::string, std::string>;

struct Node {
  std::string hostname;
  Resources resources;
  Labels labels;
  std::uint64_t id = 0;   ///< Tells apart nodes of one hostname.
  std::string address{};  ///< Numeric; where the cluster's other nodes reach it.
};

/// How a placement group's bundles lie on the nodes.
enum class Placement {
  pack,           ///< On one node if they fit, else under one switch, else anywhere.
  spread,         ///< On a node each if there are enough, else as evenly as they fit.
  strict_pack,    ///< On one node.
  strict_spread,  ///< On a node each.
};

}  // namespace rlrun
