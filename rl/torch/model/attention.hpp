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

/// The KV cache for decoding a batch of sequences, each of which grows by one token at a time.
class KvCache {
 public:
  /// Sizes the cache for `room` more tokens after the longest prompt.
  KvCache(const Packing& prompts, std::int64_t room);

  /// Stores the prompts' keys and values (prefill). Call it once for each layer, in order.
  void fill(const Projections& all);

  /// Adds a cache slot for each sequence's next token, and returns those tokens' position ids.
  at::Tensor extend();
  /// Caches the new tokens' keys and values, and returns each new token's attention output over its
  /// own sequence.
  at::Tensor attend(std::size_t layer, const Projections& fresh);

  /// Shrinks the KV cache's batch to the sequences listed in `rows`, in that order. The copy is in
  /// place, so each entry must either keep its position or come from beyond the new batch size.
  void keep(const Indices& rows);

 private:
  /// The padded sequence length. Sequences are left-padded, so that all end at the same index.
  std::int64_t length_ = 0;
  std::int64_t capacity_;
  /// The index of each prompt token in the packed prefix tree, as [batch, longest prompt].
  at::Tensor nodes_;
  /// The index of each sequence's first token after the left padding.
  at::Tensor starts_;
  bool is_uneven_ = false;
  at::Tensor mask_;
  /// Each layer's cached keys and values, with the shape [batch, KV heads, capacity, head size].
  std::vector<at::Tensor> keys_, values_;
};

}  // namespace rlrun::rl
