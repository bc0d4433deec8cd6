#include "placement/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace rlrun::placement {
namespace {

constexpr std::int64_t kWhole = 10'000;
constexpr double kLargestAmount = 1e12;

/// Rounds down, so that N parts of 1/N always fit in a whole; but something never becomes nothing.
std::int64_t units(double amount) {
  return std::max<std::int64_t>(amount > 0 ? 1 : 0,
                                std::llround(std::floor(amount * kWhole + 1e-6)));
}

std::string show(const std::string& resource, std::int64_t amount) {
  if (resource == "memory") return format_bytes(amount);
  return fmt::format("{}", static_cast<double>(amount) / kWhole);
}

bool matches(const Node& node, const Request& request) {
  return (request.node == NodeId{} || request.node == NodeId{node.id}) &&
         std::ranges::includes(node.labels, request.labels);
}

}  // namespace

std::optional<std::string> check_amounts(const Resources& resources) {
  auto amounts = resources.custom;
  for (const char* name : {"cpus", "gpus", "memory"}) {
    if (amounts.contains(name)) return fmt::format("a custom resource cannot be named '{}'", name);
  }
  amounts.insert({{"cpus", resources.cpus}, {"gpus", resources.gpus}});
  for (const auto& [name, amount] : amounts) {
    if (std::isnan(amount) || amount < 0 || amount > kLargestAmount) {
      return fmt::format("{} must be from 0 to {:g}, not {}", name, kLargestAmount, amount);
    }
  }
  if (resources.gpus > 1 && resources.gpus != std::floor(resources.gpus)) {
    return fmt::format("gpus must be a whole number or a fraction below 1, not {}", resources.gpus);
  }
  return std::nullopt;
}

Scheduler::Amounts Scheduler::amounts_of(const Resources& resources) {
  Amounts amounts{{"cpus", units(resources.cpus)},
                  {"gpus", units(resources.gpus)},
                  {"memory", std::min<std::size_t>(resources.memory, INT64_MAX)}};
  for (const auto& [name, amount] : resources.custom) amounts[name] = units(amount);
  std::erase_if(amounts, [](const auto& amount) { return amount.second == 0; });
  return amounts;
}

std::optional<Scheduler::Amounts::value_type> Scheduler::Slot::shortage(const Amounts& wanted,
                                                                        bool now) const {
  const Amounts& pool = now ? free : total;
  for (const auto& [name, amount] : wanted) {
    std::int64_t have = pool.contains(name) ? pool.at(name) : 0;
    // The free parts of different GPUs do not add up.
    if (name == "gpus" && now && have > 0) {
      have = amount < kWhole ? std::ranges::max(gpu_free)
                             : std::ranges::count(gpu_free, kWhole) * kWhole;
    }
    if (have < amount) return Amounts::value_type{name, have};
  }
  return std::nullopt;
}

void Scheduler::add_node(const Offer& offer) {
  const Amounts total = amounts_of(offer.node.resources);
  const NodeId id{offer.node.id};
  slots_[id] = {offer, total, total, std::vector(offer.gpu_ids.size(), kWhole), 0, ++arrivals_};
  by_load_[{0, arrivals_}] = id;
}

void Scheduler::remove_node(NodeId node) {
  if (const auto slot = slots_.extract(node)) {
    by_load_.erase({slot.mapped().grants, slot.mapped().arrival});
  }
}

std::variant<Grant, Refusal> Scheduler::place(const Request& request) {
  const Amounts wanted = amounts_of(request.resources);
  for (const auto& [load, id] : by_load_) {
    Slot& slot = slots_.at(id);
    if (matches(slot.offer.node, request) && !slot.shortage(wanted, true)) {
      return take(slot, request.resources);
    }
  }
  return refuse(request);
}

Grant Scheduler::take(Slot& slot, const Resources& resources) {
  Grant grant{.node = NodeId{slot.offer.node.id}, .resources = resources};
  for (const auto& [name, amount] : amounts_of(resources)) slot.free[name] -= amount;
  for (std::int64_t left = units(resources.gpus); left > 0; left -= kWhole) {
    // The fullest device that fits, so that fractions leave whole devices free.
    const std::int64_t share = std::min(left, kWhole);
    const auto device = std::ranges::min_element(
        slot.gpu_free, {}, [&](std::int64_t free) { return free >= share ? free : kWhole + 1; });
    *device -= share;
    grant.gpu_ids.push_back(slot.offer.gpu_ids[device - slot.gpu_free.begin()]);
  }
  count_grant(slot, 1);
  return grant;
}

void Scheduler::release(const Grant& grant) {
  const auto found = slots_.find(grant.node);
  if (found == slots_.end()) return;
  Slot& slot = found->second;
  for (const auto& [name, amount] : amounts_of(grant.resources)) slot.free[name] += amount;
  for (const std::string& id : grant.gpu_ids) {
    const auto device = std::ranges::find(slot.offer.gpu_ids, id) - slot.offer.gpu_ids.begin();
    slot.gpu_free[device] += std::min(units(grant.resources.gpus), kWhole);
  }
  count_grant(slot, -1);
}

void Scheduler::count_grant(Slot& slot, int change) {
  by_load_.erase({slot.grants, slot.arrival});
  slot.grants += change;
  by_load_[{slot.grants, slot.arrival}] = NodeId{slot.offer.node.id};
}

Refusal Scheduler::refuse(const Request& request) const {
  const Amounts wanted = amounts_of(request.resources);
  for (const bool now : {true, false}) {
    std::optional<std::pair<double, std::string>> best;
    for (const auto& [load, id] : by_load_) {
      const Slot& slot = slots_.at(id);
      // The first pass looks only at nodes that could hold the request once others have left.
      if (!matches(slot.offer.node, request) || (now && slot.shortage(wanted, false))) continue;
      const auto lack = slot.shortage(wanted, now);
      if (!lack) continue;
      const auto& [name, have] = *lack;
      const double share = static_cast<double>(have) / static_cast<double>(wanted.at(name));
      if (best && share <= best->first) continue;
      best.emplace(share, fmt::format(fmt::runtime(now ? "needs {} {}; {} has {} free"
                                                       : "needs {} {}; the best node, {}, has {}"),
                                      show(name, wanted.at(name)), name, slot.offer.node.hostname,
                                      show(name, have)));
    }
    if (best) return {!now, best->second};
  }
  if (request.node != NodeId{}) return {true, "needs a node that is not in the cluster"};
  std::string labels;
  for (const auto& [key, value] : request.labels) labels += fmt::format(" {}={}", key, value);
  return {true,
          labels.empty() ? "needs a node, and there is none" : "needs a node labelled" + labels};
}

}  // namespace rlrun::placement
