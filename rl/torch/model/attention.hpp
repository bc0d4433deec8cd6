// The two ways in which tokens attend to earlier ones.
#pragma once

#include "rl/torch/model/packing.hpp"

namespace rlrun::rl {

/// Each is [tokens, heads, head], with fewer heads for keys and values.
struct Projections {
  at::Tensor queries, keys, values;
};

/// Each node attends to those on its way from the root. The result has the queries' shape.
at::Tensor attend(const Packing& packing, const Projections& all);

/// The keys and values of rows that grow by a token at a time.
class KvCache {
 public:
  /// With `room` for that many tokens after the longest row.
  KvCache(const Packing& prompts, std::int64_t room);

  /// For each layer in turn, with the prompts' nodes.
  void fill(const Projections& all);

  /// Makes a place for one more token in each row, and returns their positions.
  at::Tensor extend();
  /// Adds that token's key and value, and lets it attend to its row.
  at::Tensor attend(std::size_t layer, const Projections& fresh);

  /// The other rows leave the batch. Each of `rows` stays in its place, or comes from beyond the
  /// end.
  void keep(const Indices& rows);

 private:
  /// Rows are padded on the left, so that all end in the same column.
  std::int64_t length_ = 0;
  std::int64_t capacity_;
  at::Tensor nodes_;   ///< [rows, the prompts' length]
  at::Tensor starts_;  ///< Each row's first column.
  bool is_uneven_ = false;
  at::Tensor mask_;
  std::vector<at::Tensor> keys_, values_;  ///< For each layer: [rows, kv heads, capacity, head].
};

}  // namespace rlrun::rl
