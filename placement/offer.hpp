// What a node brings to its cluster.
#pragma once

#include <rlrun/resources.hpp>

#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"

namespace rlrun::placement {

struct Offer {
  Node node;
  std::vector<std::string> gpu_ids{};  ///< Opaque, and handed out in this order.
};

struct Machine {
  std::string hostname;
  std::size_t cpus = 0;  ///< Those that this process may run on.
  std::size_t memory = 0;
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
Offer make_offer(const Machine& machine, const Environment& environment,
                 const Overrides& overrides);

}  // namespace rlrun::placement
