// Accounting of the total and free resources of a node or of a placement-group bundle.
#pragma once

#include <rlrun/resources.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.hpp"
#include "placement/topology.hpp"

namespace rlrun::placement {

/// Resource amounts by name, in fixed-point units so that fractions add up exactly. Memory is in
/// bytes. No amount is zero.
using Amounts = std::map<std::string, std::int64_t>;
/// The number of fixed-point units in one CPU, GPU or custom resource. It is chosen so that
/// fractions such as 1/9, 1/16 and short decimals are whole numbers of units.
inline constexpr std::int64_t kWhole = 630'000;

/// Returns what is wrong with these amounts, or nothing if they are valid.
std::optional<std::string> check_amounts(const Resources& resources);
Amounts amounts_of(const Resources& resources);
std::int64_t amount_in(const Amounts& amounts, const std::string& resource);
void add_to(Amounts& sum, const Amounts& more);
/// Formats an amount, such as "0.5" or "2 GiB".
std::string show_amount(const std::string& resource, std::int64_t amount);

/// A shortage of one resource: `wanted` is the amount requested, and `there` the amount available.
struct Shortage {
  std::string resource;
  std::int64_t wanted = 0;
  std::int64_t there = 0;
};

/// The resources that are allocated from a pool to one request or one placement-group bundle.
struct Allocation {
  Amounts amounts{};
  std::vector<std::size_t> gpus{};  ///< The GPUs' indices in the pool.
};

/// An allocation on a particular node.
struct Assignment {
  NodeId node{};
  Allocation allocation{};
};

/// Tracks the free resources of a node or of a placement-group bundle. Each GPU is tracked
/// separately.
class ResourcePool {
 public:
  ResourcePool(Amounts amounts, const std::vector<Gpu>& gpus);

  /// Returns the first resource in `wanted` of which too little is free, or nullopt if all of it
  /// fits. The amounts in `set_aside` do not count as free.
  [[nodiscard]] std::optional<Shortage> shortage(const Amounts& wanted,
                                                 const Amounts& set_aside = {}) const;
  [[nodiscard]] std::int64_t free(const std::string& resource) const {
    // Every node has one of each port, without offering it.
    return amount_in(free_, resource) + (is_node_ && resource.starts_with("port:") ? kWhole : 0);
  }

  /// Returns the possible ways to allocate `wanted`, best first; the pool must have enough free.
  /// Whole GPUs are chosen to be topologically close. For a fraction of a GPU, the fullest GPU
  /// comes first, and GPUs with equal free amounts count as one choice.
  [[nodiscard]] std::vector<Allocation> choices(const Amounts& wanted) const;
  void take(const Allocation& allocation) { change(allocation, -1); }
  void give_back(const Allocation& allocation) { change(allocation, 1); }

  [[nodiscard]] std::vector<std::string> gpu_ids(const Allocation& allocation) const;
  /// Returns a pool that consists of just `allocation`, all of it free.
  [[nodiscard]] ResourcePool part(const Allocation& allocation) const;

 private:
  struct Device {
    std::string id, place;
    std::int64_t free = 0;
  };

  void change(const Allocation& allocation, int sign);
  [[nodiscard]] std::vector<std::size_t> closest_whole_gpus(std::size_t count) const;

  Amounts free_;
  std::vector<Device> gpus_;
  bool is_node_ = true;
};

}  // namespace rlrun::placement
