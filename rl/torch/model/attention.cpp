#include "rl/torch/model/attention.hpp"

#include <ATen/ops/arange.h>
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

KvCache::KvCache(const Packing& prompts, std::int64_t room)
    : length_(prompts.padded.size(1)), capacity_(length_ + room) {
  Indices table;
  Indices starts;
  for (const Indices& row : prompts.nodes) {
    starts.push_back(length_ - std::ssize(row));
    is_uneven_ = is_uneven_ || starts.back() > 0;
    table.resize(table.size() + starts.back());
    table.insert(table.end(), row.begin(), row.end());
  }
  nodes_ = tensor_on(prompts.tokens.device(), table).view({-1, length_});
  starts_ = tensor_on(prompts.tokens.device(), starts);
}

void KvCache::fill(const Projections& all) {
  const auto with_room = [&](const at::Tensor& heads) {
    at::Tensor rows = heads.new_empty({nodes_.size(0), heads.size(1), capacity_, heads.size(2)});
    rows.narrow(2, 0, length_).copy_(laid_out(heads, nodes_));
    return rows;
  };
  keys_.push_back(with_room(all.keys));
  values_.push_back(with_room(all.values));
}

at::Tensor KvCache::extend() {
  ++length_;
  if (is_uneven_) mask_ = at::arange(length_, starts_.options()).ge(starts_.view({-1, 1, 1, 1}));
  return starts_.neg().add(length_ - 1);
}

at::Tensor KvCache::attend(std::size_t layer, const Projections& fresh) {
  const auto with = [&](const at::Tensor& rows, const at::Tensor& last) {
    rows.select(2, length_ - 1).copy_(last);
    return rows.narrow(2, 0, length_);
  };
  // GQA: put each KV head's query heads on the sequence axis, so K and V need not be repeated.
  const at::Tensor queries = fresh.queries.unflatten(1, {fresh.keys.size(1), -1});
  return at::scaled_dot_product_attention(queries, with(keys_[layer], fresh.keys),
                                          with(values_[layer], fresh.values),
                                          is_uneven_ ? std::optional(mask_) : std::nullopt)
      .flatten(1, 2);
}

void KvCache::keep(const Indices& rows) {
  // Compact the kept sequences in place, since a copy would double the KV cache's memory.
  for (std::vector<at::Tensor>* layers : {&keys_, &values_}) {
    for (at::Tensor& all : *layers) {
      const at::Tensor filled = all.narrow(2, 0, length_);
      for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
        if (rows[row] != row) filled[row].copy_(filled[rows[row]]);
      }
      all = all.narrow(0, 0, std::ssize(rows));
    }
  }
  starts_ = starts_.index_select(0, tensor_on(starts_.device(), rows));
}

}  // namespace rlrun::rl
