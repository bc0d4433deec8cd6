// What nodes offer and actors ask for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace rlrun {

/// Amounts are counted, not enforced. `gpus` is a whole number or a fraction below one.
struct Resources {
  double cpus = 0;
  double gpus = 0;
  std::size_t memory = 0;
  std::map<std::string, double> custom{};
};

/// From `--label KEY=VALUE`. "hostname" is always set.
using Labels = std::map<std::string, std::string>;

struct Node {
  std::string hostname;
  Resources resources;
  Labels labels;
  std::uint64_t id = 0;  ///< Tells apart nodes of one hostname.
};

}  // namespace rlrun
