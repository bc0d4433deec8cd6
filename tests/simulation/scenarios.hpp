// Whole simulations. Each throws if a guarantee does not hold, and else returns its count of steps.
#pragma once

#include "simulation/cluster.hpp"

namespace rlrun::simulation {

struct Settings {
  std::uint64_t seed = 0;
  PlantedBug bug = PlantedBug::none;
  bool traced = false;
};

/// A few nodes, with work and faults that the seed picks. One seed in four has only faults that no
/// call may notice: restarts of the head, broken links, short cuts, and pauses of the head or of
/// all.
std::uint64_t run_seed(const Settings& settings);

/// Twenty actors a node. All are called; then the head and a hundredth of the nodes die, and all
/// are called again.
std::uint64_t run_large(const Settings& settings, std::size_t nodes);
/// Returns how many messages the head gets while `calls` calls pass new objects on one node.
std::size_t run_object_stream(const Settings& settings, std::size_t calls);

}  // namespace rlrun::simulation
