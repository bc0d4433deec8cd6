// Causal attention: over a packed batch for training and prefill, and over a KV cache for decoding.
#pragma once

#include "rl/torch/model/packing.hpp"

namespace rlrun::rl {

/// One layer's Q, K and V, each [tokens, heads, head size]. With GQA, K and V have fewer heads.
struct Projections {
  at::Tensor queries, keys, values;
};

/// Computes causal attention over `packing`, a prefix tree of tokens in which sequences share their
/// common prefixes. Each token attends to itself and its ancestors. The result has the queries'
/// shape.
at::Tensor attend(const Packing& packing, const Projections& all);

/// The KV cache of a decoding batch, whose rows grow by one token at a time.
class KvCache {
 public:
  /// Sizes the cache for `room` more tokens after the longest prompt.
  KvCache(const Packing& prompts, std::int64_t room);

  /// Stores the prompts' keys and values (prefill). Call it once for each layer, in order.
  void fill(const Projections& all);

  /// Adds a slot for one more token to each row, and returns those tokens' positions.
  at::Tensor extend();
  /// Stores the new tokens' keys and values, and returns each token's attention over its row.
  at::Tensor attend(std::size_t layer, const Projections& fresh);

  /// Keeps only the batch rows listed in `rows`, in that order. They are moved in place, so each
  /// `rows[i]` must be either `i` or at least `rows.size()`.
  void keep(const Indices& rows);

 private:
  /// The number of columns in use. Rows are left-padded, so that all end in the same column.
  std::int64_t length_ = 0;
  std::int64_t capacity_;
  at::Tensor nodes_;   ///< The prefix-tree node of each prompt token: [rows, longest prompt].
  at::Tensor starts_;  ///< Each row's first column after the padding.
  bool is_uneven_ = false;
  at::Tensor mask_;
  std::vector<at::Tensor> keys_, values_;  ///< Per layer: [rows, KV heads, capacity, head size].
};

}  // namespace rlrun::rl
