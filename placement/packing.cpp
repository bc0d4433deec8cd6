#include "placement/packing.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <span>
#include <utility>

namespace rlrun::placement {
namespace {

/// The number of node visits that a search may make after it first has to backtrack. It limits one
/// search to a few milliseconds.
constexpr std::size_t kSearchBudget = 200'000;
constexpr std::size_t kNone = SIZE_MAX;

using Nodes = std::vector<const Candidate*>;
using Assignments = std::optional<std::vector<Assignment>>;

std::vector<std::size_t> largest_first(const std::vector<Amounts>& bundles) {
  std::vector<std::size_t> order(bundles.size());
  std::iota(order.begin(), order.end(), 0);
  // The sort is stable, so that equal bundles stay in rank order.
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) {
    return std::tuple<std::int64_t, std::int64_t, const Amounts&>(
        amount_in(bundles[index], "gpus"), amount_in(bundles[index], "cpus"), bundles[index]);
  });
  return order;
}

/// A depth-first search with backtracking, over the nodes and over the GPUs that a fractional
/// request could use. With `take_turns`, it visits the nodes round-robin.
class Search {
 public:
  Search(const std::vector<Amounts>& bundles, const std::vector<std::size_t>& order,
         const Nodes& nodes, bool take_turns)
      : bundles_(bundles), order_(order), nodes_(nodes), take_turns_(take_turns) {
    for (const Candidate* node : nodes) resource_pools_.push_back(node->resource_pool);
  }

  Assignments run() {
    for (steps_.push_back(first_step()); !steps_.empty() && spent_ < kSearchBudget;) {
      if (!advance(steps_.back())) {
        steps_.pop_back();
        stuck_ = true;
      } else if (steps_.size() < order_.size()) {
        steps_.push_back(first_step());
      } else {
        return assignments();
      }
    }
    return std::nullopt;
  }

 private:
  /// The search state for one bundle: its current node, and the alternatives left to try.
  struct Step {
    std::size_t next = 0, end = 0;  ///< The range of nodes left to try, modulo the node count.
    std::size_t node = kNone;
    /// The remaining ways to allocate this bundle on its current node. The search is currently
    /// trying the first.
    std::vector<Allocation> allocations{};
  };

  [[nodiscard]] Step first_step() const {
    if (steps_.empty()) return {0, nodes_.size()};
    const std::size_t previous = steps_.back().node;
    if (take_turns_) return {previous + 1, previous + 1 + nodes_.size()};
    // Equal bundles are interchangeable, so the search need not try their permutations. A bundle
    // that equals the previous one starts at the node where that one was placed.
    return {bundles_[order_[steps_.size()]] == bundles_[order_[steps_.size() - 1]] ? previous : 0,
            nodes_.size()};
  }

  bool advance(Step& step) {
    const Amounts& bundle = bundles_[order_[steps_.size() - 1]];
    if (!step.allocations.empty()) {
      resource_pools_[step.node].give_back(step.allocations.front());
      step.allocations.erase(step.allocations.begin());
    }
    while (step.allocations.empty()) {
      if (step.next == step.end) return false;
      spent_ += stuck_ ? 1 : 0;
      step.node = step.next++ % nodes_.size();
      if (!resource_pools_[step.node].shortage(bundle))
        step.allocations = resource_pools_[step.node].choices(bundle);
    }
    resource_pools_[step.node].take(step.allocations.front());
    return true;
  }

  /// Returns the node and resources found for each bundle. Bundles that use whole GPUs on the same
  /// node have their GPUs reassigned together, so that those GPUs are topologically close.
  std::vector<Assignment> assignments() {
    std::vector<Assignment> assignments(bundles_.size());
    std::map<std::size_t, std::map<std::size_t, Allocation*>> wholes;
    for (std::size_t depth = 0; depth < steps_.size(); ++depth) {
      const Step& step = steps_[depth];
      Assignment& assignment =
          assignments[order_[depth]] = {nodes_[step.node]->node, step.allocations.front()};
      if (amount_in(assignment.allocation.amounts, "gpus") >= kWhole) {
        wholes[step.node][order_[depth]] = &assignment.allocation;
      }
    }
    for (const auto& [node, allocations] : wholes) {
      std::int64_t sum = 0;
      for (const auto& [rank, allocation] : allocations) {
        resource_pools_[node].give_back(*allocation);
        sum += allocation->amounts.at("gpus");
      }
      const Allocation all = resource_pools_[node].choices({{"gpus", sum}}).front();
      auto next = all.gpus.begin();
      for (const auto& [rank, allocation] : allocations) {
        std::ranges::generate(allocation->gpus, [&] { return *next++; });
      }
    }
    return assignments;
  }

  const std::vector<Amounts>& bundles_;
  const std::vector<std::size_t>& order_;
  const Nodes& nodes_;
  bool take_turns_;
  std::vector<ResourcePool> resource_pools_;
  std::vector<Step> steps_;
  bool stuck_ = false;
  std::size_t spent_ = 0;
};

/// Places each bundle on a different node. It is a bipartite matching by augmenting paths, so it is
/// exact at any size.
Assignments one_on_each(const std::vector<Amounts>& bundles, const Nodes& nodes) {
  if (bundles.size() > nodes.size()) return std::nullopt;
  std::vector<std::size_t> tenant(nodes.size(), kNone);
  std::vector<std::size_t> home(bundles.size(), kNone);
  for (std::size_t newcomer = 0; newcomer < bundles.size(); ++newcomer) {
    std::vector<std::size_t> wanted_by(nodes.size(), kNone);
    std::size_t vacant = kNone;
    for (std::deque movers{newcomer}; vacant == kNone; movers.pop_front()) {
      if (movers.empty()) return std::nullopt;
      // Try the nodes that have no bundle yet first, since one of them nearly always has room.
      for (const bool occupied : {false, true}) {
        for (std::size_t node = 0; node < nodes.size() && vacant == kNone; ++node) {
          if ((tenant[node] != kNone) != occupied || wanted_by[node] != kNone ||
              nodes[node]->resource_pool.shortage(bundles[movers.front()])) {
            continue;
          }
          wanted_by[node] = movers.front();
          if (occupied) {
            movers.push_back(tenant[node]);
          } else {
            vacant = node;
          }
        }
      }
    }
    for (std::size_t node = vacant; node != kNone;) {
      tenant[node] = wanted_by[node];
      node = std::exchange(home[tenant[node]], node);
    }
  }
  std::vector<Assignment> assignments;
  assignments.reserve(bundles.size());
  for (std::size_t index = 0; index < bundles.size(); ++index) {
    assignments.push_back({nodes[home[index]]->node,
                           nodes[home[index]]->resource_pool.choices(bundles[index]).front()});
  }
  return assignments;
}

/// Assigns the resource bundles of one placement group to nodes, with a method for each strategy.
class Packer {
 public:
  explicit Packer(const std::vector<Amounts>& bundles)
      : bundles_(bundles), order_(largest_first(bundles)) {
    for (const Amounts& bundle : bundles) add_to(sum_, bundle);
  }

  [[nodiscard]] Assignments on(const Nodes& nodes, bool take_turns = false) const {
    for (const auto& [name, amount] : sum_) {
      std::int64_t there = 0;
      for (const Candidate* node : nodes) {
        there += std::max<std::int64_t>(node->resource_pool.free(name), 0);
      }
      if (there < amount) return std::nullopt;
    }
    return nodes.empty() ? std::nullopt : Search(bundles_, order_, nodes, take_turns).run();
  }

  /// Places all bundles on one node. If they need GPUs, it picks the node with the fewest free GPUs
  /// that can hold them (best fit). That keeps emptier nodes available for larger placement groups.
  [[nodiscard]] Assignments on_one_node(Nodes nodes) const {
    if (sum_.contains("gpus")) {
      std::ranges::stable_sort(
          nodes, {}, [](const Candidate* node) { return node->resource_pool.free("gpus"); });
    }
    for (const Candidate* node : nodes) {
      if (Assignments assignments = on({node})) return assignments;
    }
    return std::nullopt;
  }

  [[nodiscard]] Assignments on_few_switches(const Nodes& nodes) const {
    std::map<std::string, std::size_t> indices;
    std::vector<Nodes> switches;
    for (const Candidate* node : nodes) {
      const auto [entry, is_new] = indices.emplace(node->network_switch, switches.size());
      if (is_new) switches.emplace_back();
      switches[entry->second].push_back(node);
    }
    Nodes all;
    for (const Nodes& under_one : switches) {
      if (Assignments assignments = on(under_one)) return assignments;
      all.insert(all.end(), under_one.begin(), under_one.end());
    }
    return switches.size() > 1 ? on(all) : std::nullopt;
  }

 private:
  const std::vector<Amounts>& bundles_;
  std::vector<std::size_t> order_;
  Amounts sum_;
};

}  // namespace

Assignments pack_bundles(const std::vector<Amounts>& bundles, Placement strategy,
                         const std::vector<Candidate>& candidates) {
  Nodes nodes;
  for (const Candidate& candidate : candidates) nodes.push_back(&candidate);
  const Packer packer(bundles);
  const bool packs = strategy == Placement::pack || strategy == Placement::strict_pack;
  Assignments assignments = packs ? packer.on_one_node(nodes) : one_on_each(bundles, nodes);
  if (assignments || strategy == Placement::strict_pack || strategy == Placement::strict_spread) {
    return assignments;
  }
  if (!packs) assignments = packer.on(nodes, true);
  return assignments ? assignments : packer.on_few_switches(nodes);
}

}  // namespace rlrun::placement
