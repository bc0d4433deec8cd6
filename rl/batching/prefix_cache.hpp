// The bookkeeping of the KV cache: which block has the keys and values of which prefix.
//
// 1. A block holds one token. So sequences share all that they have in common, and none is copied.
// 2. The blocks form a prefix tree. Whoever holds a block also holds its ancestors.
// 3. A block that nobody holds stays cached until its room is needed. Leaves are evicted first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rlrun::rl {

/// The index of a block of the KV cache.
using Block = std::int32_t;

class PrefixCache {
 public:
  /// The parent of each sequence's first block. It has no keys and values itself.
  static constexpr Block kRoot = 0;

  /// Beyond `capacity` blocks, the cache grows only if all of them are held.
  explicit PrefixCache(std::int64_t capacity);

  /// Returns the block of `token` after `parent`, which is held until `release`.
  Block hold(Block parent, std::int32_t token);
  /// Gives up one hold on each block of a path from the root.
  void release(std::span<const Block> path);
  /// Forgets all blocks. None may be held.
  void clear();

  /// Returns by how much holding the path of `tokens` would lower `room`.
  [[nodiscard]] std::int64_t cost_of(std::span<const std::int32_t> tokens) const;
  /// Returns how many more blocks can be held within the capacity.
  [[nodiscard]] std::int64_t room() const { return capacity_ - held_; }
  /// Returns the end of the range of indices that have been handed out.
  [[nodiscard]] std::int64_t extent() const { return std::ssize(nodes_); }

  /// Returns the number that `set_stamp` gave this block since it got its token, or else 0.
  [[nodiscard]] std::int64_t stamp(Block block) const { return nodes_[block].stamp; }
  void set_stamp(Block block, std::int64_t stamp) { nodes_[block].stamp = stamp; }

 private:
  /// The root stands for "none" in the links of the tree, and is the head of the eviction list.
  struct Node {
    std::int32_t token = 0;
    std::int32_t holds = 0;
    Block parent = kRoot;
    Block first_child = kRoot;
    Block next_sibling = kRoot;
    Block older = kRoot;
    Block newer = kRoot;
    std::int64_t stamp = 0;
  };

  [[nodiscard]] Block child_of(Block parent, std::int32_t token) const;
  Block take_free_block();
  void leave_eviction_list(Block block);

  std::int64_t capacity_;
  std::int64_t held_ = 0;
  std::vector<Node> nodes_;
};

}  // namespace rlrun::rl
