// Packs token sequences into a prefix tree, in which a node is one token and common prefixes are
// shared.
//
// The model computes each tree node once. A prompt that several completions share, or a common
// system prompt, is therefore computed only once. Only attention needs padded sequences.
#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

using Indices = std::vector<std::int64_t>;

at::Tensor tensor_on(at::Device device, const Indices& indices);

/// Returns how many sequences from the front of `rows` fit in `budget` tokens when padded to the
/// longest of them. The result is at least 1 and at most `most`.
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

/// A batch of token sequences as a prefix tree.
struct Packing {
  /// Packs the token sequences `rows`, none of which may be empty.
  Packing(const std::vector<Tokens>& rows, at::Device device);

  /// For each sequence, the index of each token's node in the prefix tree.
  std::vector<Indices> nodes;
  /// Each prefix-tree node's token id, and that token's position in its sequence.
  at::Tensor tokens, positions;

  /// The node index of each token, as a padded matrix for attention: [sequences, longest sequence].
  /// A sequence that adds no node to the tree is left out. The padding is on the right, where the
  /// causal mask hides it.
  at::Tensor padded;
  at::Tensor places;  ///< Each prefix-tree node's index in the flattened `padded` matrix.
};

}  // namespace rlrun::rl
