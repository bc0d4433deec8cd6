#include "placement/reasons.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::placement {
namespace {

using View = ClusterResources::View;

std::string lack(const Shortage& shortage, const std::string& holder, View view) {
  const auto& [resource, wanted, there] = shortage;
  return fmt::format("needs {} {}; {} has {}{}", show_amount(resource, wanted), resource, holder,
                     show_amount(resource, there), view == View::now ? " free" : "");
}

std::string no_such_node(const Filter& filter) {
  if (filter.node != NodeId{}) return "needs a node that is not in the cluster";
  std::string labels;
  for (const auto& [key, value] : filter.labels) labels += fmt::format(" {}={}", key, value);
  return labels.empty() ? "needs a node, and there is none" : "needs a node labelled" + labels;
}

}  // namespace

std::optional<std::string> why_not(const ClusterResources& nodes, const Amounts& wanted,
                                   const Filter& filter, View view) {
  if (nodes.could_hold(wanted, filter, view)) return std::nullopt;
  const auto miss = nodes.closest_miss(wanted, filter, view, {});
  if (!miss) return no_such_node(filter);
  const std::string& hostname = nodes.hostname(miss->node);
  return lack(miss->shortage, view == View::now ? hostname : "the best node, " + hostname + ",",
              view);
}

std::string why_not(const ClusterResources& nodes, const std::vector<Amounts>& bundles,
                    Placement strategy, const Filter& filter, View view) {
  Amounts sum;
  for (const Amounts& bundle : bundles) add_to(sum, bundle);
  std::set<Amounts> shapes(bundles.begin(), bundles.end());
  if (strategy == Placement::strict_pack) shapes = {sum};
  for (const Amounts& wanted : shapes) {
    if (auto reason = why_not(nodes, wanted, filter, view)) return *reason;
  }
  const std::vector<Candidate> candidates = nodes.candidates(filter, view, {});
  for (const auto& [resource, amount] : sum) {
    std::int64_t there = 0;
    for (const Candidate& node : candidates) {
      there += std::max<std::int64_t>(node.resource_pool.free(resource), 0);
    }
    if (there < amount) return lack({resource, amount, there}, "the whole cluster", view);
  }
  std::vector<std::string> needs;
  for (const auto& [resource, amount] : sum) {
    needs.push_back(fmt::format("{} {}", show_amount(resource, amount), resource));
  }
  const char* how = strategy == Placement::strict_spread ? "on a node each" : "whole";
  return fmt::format("needs {} bundles {}{}{}; they do not fit {}on the {} nodes", bundles.size(),
                     how, needs.empty() ? "" : ", in all ", fmt::join(needs, " and "),
                     view == View::now ? "in what is free " : "", candidates.size());
}

std::string why_not_in_bundle(const Shortage& shortage, View view) {
  return lack(shortage, "its bundle", view);
}

}  // namespace rlrun::placement
