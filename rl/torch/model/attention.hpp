// Causal attention over a packed batch, for training and scoring.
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

}  // namespace rlrun::rl
