#include "placement/resource_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace rlrun::placement {
namespace {

constexpr double kLargestAmount = 1e8;
/// The most memory that a node or a request may specify, so that the sum over the largest placement
/// group or cluster does not overflow.
constexpr std::size_t kLargestMemory = std::size_t{1} << 46U;

/// Converts to fixed-point units. It rounds down, so that N parts of 1/N always fit in a whole, but
/// never rounds a positive amount to zero.
std::int64_t units(double amount) {
  return std::max<std::int64_t>(amount > 0 ? 1 : 0,
                                std::llround(std::floor(amount * kWhole + 1e-6)));
}

std::optional<std::string> check_range(std::string_view name, double amount) {
  if (amount >= 0 && amount <= kLargestAmount) return std::nullopt;
  return fmt::format("{} must be from 0 to {:g}, not {}", name, kLargestAmount, amount);
}

}  // namespace

std::optional<std::string> check_amounts(const Resources& resources) {
  for (const char* name : {"cpus", "gpus", "memory"}) {
    if (resources.custom.contains(name))
      return fmt::format("a custom resource cannot be named '{}'", name);
  }
  if (auto problem = check_range("cpus", resources.cpus)) return problem;
  if (auto problem = check_range("gpus", resources.gpus)) return problem;
  for (const auto& [name, amount] : resources.custom) {
    if (auto problem = check_range(name, amount)) return problem;
  }
  if (resources.gpus > 1 && resources.gpus != std::floor(resources.gpus)) {
    return fmt::format("gpus must be a whole number or a fraction below 1, not {}", resources.gpus);
  }
  if (resources.memory > kLargestMemory) {
    return "memory must be at most " + format_bytes(kLargestMemory);
  }
  return std::nullopt;
}

Amounts amounts_of(const Resources& resources) {
  Amounts amounts{{"cpus", units(resources.cpus)},
                  {"gpus", units(resources.gpus)},
                  {"memory", std::min(resources.memory, kLargestMemory)}};
  for (const auto& [name, amount] : resources.custom) amounts[name] = units(amount);
  std::erase_if(amounts, [](const auto& amount) { return amount.second == 0; });
  return amounts;
}

std::int64_t amount_in(const Amounts& amounts, const std::string& resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : found->second;
}

void add_to(Amounts& sum, const Amounts& more) {
  for (const auto& [name, amount] : more) sum[name] += amount;
}

std::string show_amount(const std::string& resource, std::int64_t amount) {
  if (resource == "memory") return format_bytes(amount);
  return fmt::format("{:.6g}", static_cast<double>(amount) / kWhole);
}

ResourcePool::ResourcePool(Amounts amounts, const std::vector<Gpu>& gpus)
    : free_(std::move(amounts)) {
  for (const Gpu& gpu : gpus) gpus_.push_back({gpu.id, gpu.place, kWhole});
}

std::optional<Shortage> ResourcePool::shortage(const Amounts& wanted,
                                               const Amounts& set_aside) const {
  for (const auto& [name, amount] : wanted) {
    std::int64_t there = std::max<std::int64_t>(free(name) - amount_in(set_aside, name), 0);
    // A request cannot combine the free fractions of different GPUs.
    if (there > 0 && name == "gpus") {
      there = std::min(there, amount < kWhole
                                  ? std::ranges::max_element(gpus_, {}, &Device::free)->free
                                  : std::ranges::count(gpus_, kWhole, &Device::free) * kWhole);
    }
    if (there < amount) return Shortage{name, amount, there};
  }
  return std::nullopt;
}

std::vector<Allocation> ResourcePool::choices(const Amounts& wanted) const {
  const std::int64_t gpus = amount_in(wanted, "gpus");
  if (gpus == 0) return {{wanted}};
  if (gpus >= kWhole) return {{wanted, closest_whole_gpus(gpus / kWhole)}};
  std::map<std::int64_t, std::size_t> by_fullness;
  for (std::size_t index = 0; index < gpus_.size(); ++index) {
    if (gpus_[index].free >= gpus) by_fullness.emplace(gpus_[index].free, index);
  }
  std::vector<Allocation> allocations;
  allocations.reserve(by_fullness.size());
  for (const auto& [room, index] : by_fullness) allocations.push_back({wanted, {index}});
  return allocations;
}

std::vector<std::size_t> ResourcePool::closest_whole_gpus(std::size_t count) const {
  std::map<std::string_view, std::vector<std::size_t>> under;
  for (std::size_t index = 0; index < gpus_.size(); ++index) {
    if (gpus_[index].free != kWhole) continue;
    const std::string_view place = gpus_[index].place;
    for (std::size_t end = 0; end <= place.size(); ++end) {
      if (end == 0 || place[end - 1] == '/') under[place.substr(0, end)].push_back(index);
    }
  }
  // Choose GPUs that are close together: take them from the deepest subtree of the hardware
  // topology that has enough free ones. On a tie, take the subtree with the fewest free GPUs.
  auto best =
      std::ranges::min_element(under, {}, [&](const auto& entry) {
        return std::tuple(entry.second.size() < count, -std::ranges::count(entry.first, '/'),
                          entry.second.size(), entry.second.front());
      })->second;
  best.resize(count);
  return best;
}

void ResourcePool::change(const Allocation& allocation, int sign) {
  for (const auto& [name, amount] : allocation.amounts) free_[name] += sign * amount;
  for (const std::size_t index : allocation.gpus) {
    gpus_[index].free += sign * std::min(allocation.amounts.at("gpus"), kWhole);
  }
}

std::vector<std::string> ResourcePool::gpu_ids(const Allocation& allocation) const {
  std::vector<std::string> ids;
  ids.reserve(allocation.gpus.size());
  for (const std::size_t index : allocation.gpus) ids.push_back(gpus_[index].id);
  return ids;
}

ResourcePool ResourcePool::part(const Allocation& allocation) const {
  ResourcePool resource_pool(allocation.amounts, {});
  resource_pool.is_node_ = false;
  for (const std::size_t index : allocation.gpus) {
    resource_pool.gpus_.push_back(
        {gpus_[index].id, gpus_[index].place, std::min(allocation.amounts.at("gpus"), kWhole)});
  }
  return resource_pool;
}

}  // namespace rlrun::placement
