// Detects the resources that a node offers to its cluster.
#pragma once

#include <rlrun/resources.hpp>

#include <optional>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "placement/topology.hpp"

namespace rlrun::placement {

/// The resources that a node offers, and its place in the network.
struct NodeResources {
  Node node;
  std::vector<Gpu> gpus{};  ///< The GPUs, in the order in which they are allocated.
  std::string network_switch{};
  std::string pool{};  ///< The name of the `Pool` that the node belongs to, if any.
  /// Whether work is placed on this node only if it asks for the node by id or hostname. This is
  /// set for the host that launched the rest of the cluster.
  bool only_by_name = false;
};

/// This host's hardware, as far as this process may use it.
struct Machine {
  std::string hostname;
  double cpus = 0;
  std::size_t memory = 0;
  std::vector<Gpu> gpus{};
};
Machine this_machine();

/// The resources and labels given on the command line, which override what is detected.
struct Overrides {
  std::optional<double> cpus{};
  std::optional<std::size_t> gpus{};
  std::map<std::string, double> custom{};
  Labels labels{};
};

/// Returns what the node offers: `machine`, narrowed to the allocation that `environment` describes
/// (Slurm's variables and CUDA_VISIBLE_DEVICES), with `overrides` applied.
NodeResources make_offer(const Machine& machine, const Environment& environment,
                         const Overrides& overrides);

}  // namespace rlrun::placement
