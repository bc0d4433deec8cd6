// What a node brings to its cluster.
#pragma once

#include <rlrun/resources.hpp>

#include <optional>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "placement/topology.hpp"

namespace rlrun::placement {

struct NodeResources {
  Node node;
  std::vector<Gpu> gpus{};  ///< In the order in which they are handed out.
  std::string network_switch{};
  std::string pool{};  ///< The `Pool` that it is of, if any.
  /// It takes only requests that name it. Such is the host from which others were launched.
  bool only_by_name = false;
};

/// As far as this process may use it.
struct Machine {
  std::string hostname;
  double cpus = 0;
  std::size_t memory = 0;
  std::vector<Gpu> gpus{};
};
Machine this_machine();

/// From the command line.
struct Overrides {
  std::optional<double> cpus{};
  std::optional<std::size_t> gpus{};
  std::map<std::string, double> custom{};
  Labels labels{};
};

/// The machine, narrowed to the allocation that `environment` describes.
NodeResources make_offer(const Machine& machine, const Environment& environment,
                         const Overrides& overrides);

}  // namespace rlrun::placement
