// Sequences of tokens as a tree, in which those that begin alike share their beginning.
//
// A model computes each node once. So a group's prompt, and a system prompt that all groups have,
// cost as much as one, and there is no padding but in attention.
#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "rl/model/tokens.hpp"

namespace rlrun::rl {

using Indices = std::vector<std::int64_t>;

at::Tensor tensor_on(at::Device device, const Indices& indices);

/// How many of the first rows hold at most `budget` tokens when padded to the longest of them: at
/// least one, and at most `most`.
template <class Row>
std::size_t rows_that_fit(std::span<const Row> rows, std::int64_t most, std::int64_t budget,
                          const auto& length_of) {
  std::int64_t count = 0;
  for (std::int64_t longest = 0; const Row& row : rows) {
    longest = std::max<std::int64_t>(longest, length_of(row));
    if (count == most || (count + 1) * longest > budget) break;
    ++count;
  }
  return std::max<std::int64_t>(count, 1);
}

struct Packing {
  /// No row is empty.
  Packing(const std::vector<Tokens>& rows, at::Device device);

  std::vector<Indices> nodes;    ///< For each row, that of each token.
  at::Tensor tokens, positions;  ///< Of each node.

  /// For attention: [rows that have a node of their own, longest]. The padding is on the right,
  /// where causal attention never looks.
  at::Tensor padded;
  at::Tensor places;  ///< Where each node is in that, if it is flattened.
};

}  // namespace rlrun::rl
