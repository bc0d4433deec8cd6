// The scheduler of continuous batching. It decides which tokens each forward pass computes, and has
// no tensor, clock or thread.
//
// 1. Sequences are admitted by priority, and then in their order of arrival.
// 2. When the KV cache is full, the last in that order is preempted, and later computed again.
// 3. One sequence always runs, even if it alone exceeds the cache's budget.
// 4. A prefix that is in the cache, or that the same pass computes, is not computed again.
#pragma once

#include <map>

#include "rl/batching/prefix_cache.hpp"

namespace rlrun::rl {

struct BatchLimits {
  std::int64_t sequences = 64;        ///< The number of slots: sequences that run at once.
  std::int64_t blocks = 1 << 20;      ///< The budget of the KV cache, in tokens.
  std::int64_t prefill_tokens = 512;  ///< The most tokens of prompts in one pass.
};

/// A sequence's id, which is also its place in the order of admission.
struct SequenceId {
  long priority = 0;  ///< The lower goes first.
  long arrival = 0;

  auto operator<=>(const SequenceId&) const = default;
};

/// The work of one forward pass. In each layer, all rows store their keys and values before any of
/// them attends.
struct Pass {
  /// One token to compute. Its position is `path.size() - 1`.
  struct Row {
    std::int32_t token = 0;
    std::span<const Block> path;  ///< The blocks that it attends to. The last is its own.
  };
  /// A sequence that gets its next token from the logits of `outputs[output]`.
  struct Reader {
    SequenceId sequence;
    std::int64_t output = 0;
  };

  std::vector<Row> rows;
  std::vector<std::int64_t> outputs;  ///< The rows whose logits are needed.
  std::vector<Reader> readers;
  std::int64_t extent = 0;  ///< The cache needs room for the blocks below this index.
};

class SequenceScheduler {
 public:
  explicit SequenceScheduler(const BatchLimits& limits) : limits_(limits), cache_(limits.blocks) {}

  /// Queues a sequence that begins with `context`, which may not be empty, and that grows by at
  /// most `room` tokens.
  SequenceId add(std::vector<std::int32_t> context, std::int64_t room, long priority);
  /// Returns the next pass, which is valid until the next one is planned. The caller must run
  /// it, and then `extend` or `remove` each of its readers.
  const Pass& plan();
  void extend(SequenceId id, std::int32_t token) { running_.at(id).tokens.push_back(token); }
  void remove(SequenceId id);
  /// Empties the KV cache, as new weights require. The running sequences are computed again.
  void forget_cache();

  [[nodiscard]] bool is_empty() const { return running_.empty() && waiting_.empty(); }
  /// Calls `visit` with the id of each sequence that has a slot.
  void for_each_running(const auto& visit) const {
    for (const auto& [id, sequence] : running_) visit(id);
  }

 private:
  struct Sequence {
    std::vector<std::int32_t> tokens;
    std::int64_t max_length = 0;
    std::vector<Block> path{};
    std::size_t computed = 0;  ///< The length of the part of `path` that is known to be computed.
  };

  void preempt_last();
  void hold_path(Sequence& sequence);
  void admit();
  /// Adds the rows that a sequence needs next. Those before its last token count against `budget`.
  void add_rows(SequenceId id, Sequence& sequence, std::int64_t& budget);

  BatchLimits limits_;
  PrefixCache cache_;
  std::map<SequenceId, Sequence> running_;
  std::map<SequenceId, Sequence> waiting_;
  long arrivals_ = 0;
  Pass pass_;
  /// The stamp of the current pass's first row. A block's stamp is that of the row that computed
  /// it.
  std::int64_t first_stamp_ = 1;
};

}  // namespace rlrun::rl
