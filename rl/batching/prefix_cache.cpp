#include "rl/batching/prefix_cache.hpp"

#include <ranges>

namespace rlrun::rl {

PrefixCache::PrefixCache(std::int64_t capacity) : capacity_(capacity) { clear(); }

void PrefixCache::clear() { nodes_.assign(1, {}); }

Block PrefixCache::child_of(Block parent, std::int32_t token) const {
  Block child = nodes_[parent].first_child;
  while (child != kRoot && nodes_[child].token != token) child = nodes_[child].next_sibling;
  return child;
}

Block PrefixCache::hold(Block parent, std::int32_t token) {
  Block block = child_of(parent, token);
  if (block == kRoot) {
    block = take_free_block();
    nodes_[block] = {.token = token, .parent = parent, .next_sibling = nodes_[parent].first_child};
    nodes_[parent].first_child = block;
  } else if (nodes_[block].holds == 0) {
    leave_eviction_list(block);
  }
  if (nodes_[block].holds++ == 0) ++held_;
  return block;
}

void PrefixCache::release(std::span<const Block> path) {
  // Children enter the eviction list before their parents, so its oldest block is always a leaf.
  for (const Block block : std::views::reverse(path)) {
    Node& node = nodes_[block];
    if (--node.holds > 0) continue;
    --held_;
    node.older = nodes_[kRoot].older;
    node.newer = kRoot;
    nodes_[node.older].newer = block;
    nodes_[kRoot].older = block;
  }
}

std::int64_t PrefixCache::cost_of(std::span<const std::int32_t> tokens) const {
  std::int64_t cost = std::ssize(tokens);
  for (Block block = kRoot; const std::int32_t token : tokens) {
    block = child_of(block, token);
    if (block == kRoot || nodes_[block].holds == 0) break;
    --cost;
  }
  return cost;
}

Block PrefixCache::take_free_block() {
  const Block oldest = nodes_[kRoot].newer;
  if (extent() <= capacity_ || oldest == kRoot) {
    nodes_.emplace_back();
    return static_cast<Block>(extent() - 1);
  }
  leave_eviction_list(oldest);
  Block* link = &nodes_[nodes_[oldest].parent].first_child;
  while (*link != oldest) link = &nodes_[*link].next_sibling;
  *link = nodes_[oldest].next_sibling;
  return oldest;
}

void PrefixCache::leave_eviction_list(Block block) {
  const Node& node = nodes_[block];
  nodes_[node.older].newer = node.newer;
  nodes_[node.newer].older = node.older;
}

}  // namespace rlrun::rl
