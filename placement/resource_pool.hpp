// What a node or a bundle has, and how much of it is free.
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

/// In whole units, so that fractions add up exactly. No amount is zero.
using Amounts = std::map<std::string, std::int64_t>;
/// Units to a CPU, a GPU or a custom resource. Ninths and sixteenths are whole, and so are
/// decimals.
inline constexpr std::int64_t kWhole = 630'000;

/// What is wrong with these amounts, if anything.
std::optional<std::string> check_amounts(const Resources& resources);
Amounts amounts_of(const Resources& resources);
std::int64_t amount_in(const Amounts& amounts, const std::string& resource);
void add_to(Amounts& sum, const Amounts& more);
/// Such as "0.5" or "2 GiB".
std::string show_amount(const std::string& resource, std::int64_t amount);

struct Shortage {
  std::string resource;
  std::int64_t wanted = 0;
  std::int64_t there = 0;
};

/// A part of a resource pool.
struct Allocation {
  Amounts amounts{};
  std::vector<std::size_t> gpus{};  ///< By index.
};

struct Assignment {
  NodeId node{};
  Allocation allocation{};
};

class ResourcePool {
 public:
  ResourcePool(Amounts amounts, const std::vector<Gpu>& gpus);

  /// The first resource of which there is too little, once `set_aside` is taken off.
  [[nodiscard]] std::optional<Shortage> shortage(const Amounts& wanted,
                                                 const Amounts& set_aside = {}) const;
  [[nodiscard]] std::int64_t free(const std::string& resource) const {
    return amount_in(free_, resource);
  }

  /// The shares that `wanted`, which must fit, could have, best first. Whole GPUs are as close to
  /// each other as there are; a fraction goes to the fullest GPU, or to one of each other fullness.
  [[nodiscard]] std::vector<Allocation> choices(const Amounts& wanted) const;
  void take(const Allocation& allocation) { change(allocation, -1); }
  void give_back(const Allocation& allocation) { change(allocation, 1); }

  [[nodiscard]] std::vector<std::string> gpu_ids(const Allocation& allocation) const;
  /// A resource pool of just that allocation, all of it free.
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
};

}  // namespace rlrun::placement
