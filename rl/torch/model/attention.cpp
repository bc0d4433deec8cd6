#include "rl/torch/model/attention.hpp"

#include <ATen/ops/scaled_dot_product_attention.h>

namespace rlrun::rl {
namespace {

/// Converts `heads` from the packed layout [tokens, heads, head size] to the padded layout [batch,
/// heads, length, head size]. `table` is [batch, length], and gives the index in `heads` of the
/// token at each position.
at::Tensor laid_out(const at::Tensor& heads, const at::Tensor& table) {
  return heads.index_select(0, table.flatten()).unflatten(0, table.sizes()).transpose(1, 2);
}

}  // namespace

at::Tensor attend(const Packing& packing, const Projections& all) {
  // On a GPU only FlashAttention supports GQA, and it does not support fp32. Repeating the KV heads
  // lets the memory-efficient kernel run, instead of one that is quadratic in memory.
  const bool repeats = all.queries.is_cuda() && all.queries.scalar_type() == at::kFloat;
  const auto shared = [&](const at::Tensor& heads) {
    return laid_out(
        repeats ? heads.repeat_interleave(all.queries.size(1) / heads.size(1), 1) : heads,
        packing.padded);
  };
  const at::Tensor mixed = at::scaled_dot_product_attention(
      laid_out(all.queries, packing.padded), shared(all.keys), shared(all.values), {}, 0,
      /*is_causal=*/true, {}, /*enable_gqa=*/true);
  return mixed.transpose(1, 2).flatten(0, 1).index_select(0, packing.places);
}

}  // namespace rlrun::rl
