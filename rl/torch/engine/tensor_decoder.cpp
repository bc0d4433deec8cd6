#include "rl/torch/engine/tensor_decoder.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/stack.h>
#include <c10/core/InferenceMode.h>

#include "rl/torch/engine/tensor_sampling.hpp"

namespace rlrun::rl {
namespace {

/// The most tokens whose keys and values are gathered for one call of the attention kernel.
constexpr std::int64_t kMaxGatheredTokens = std::int64_t{1} << 18;

/// Consecutive rows of one sequence.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::span<const Block> path;  ///< The path of its last row.
};

/// Stretches with the same number of rows, which one call of the fused attention kernel takes.
struct AttentionBatch {
  at::Tensor rows;    ///< [stretches, rows]
  at::Tensor blocks;  ///< [stretches, longest path]
  at::Tensor mask;    ///< [stretches, 1, rows * query heads of a KV head, longest path]
};

AttentionBatch batch_of(std::span<const Stretch> stretches, const at::Tensor& positions,
                        std::int64_t group) {
  const std::int64_t longest = std::ssize(stretches.front().path);
  Indices rows;
  Indices blocks;
  for (const auto& [first, count, path] : stretches) {
    for (std::int64_t row = first; row < first + count; ++row) rows.push_back(row);
    blocks.insert(blocks.end(), path.begin(), path.end());
    blocks.resize(blocks.size() + longest - path.size(), path.front());
  }
  const at::Tensor own = tensor_on(positions.device(), rows).view({std::ssize(stretches), -1});
  const at::Tensor last = positions.take(own).repeat_interleave(group, 1).unsqueeze(1).unsqueeze(3);
  return {own, tensor_on(positions.device(), blocks).view({-1, longest}),
          at::arange(longest, positions.options()) <= last};
}

std::vector<AttentionBatch> attention_batches(const Pass& pass, const at::Tensor& positions,
                                              std::int64_t group) {
  std::vector<Stretch> stretches;
  for (std::int64_t index = 0; const Pass::Row& row : pass.rows) {
    if (stretches.empty() || stretches.back().path.data() != row.path.data())
      stretches.push_back({.first = index, .path = row.path});
    stretches.back() = {stretches.back().first, stretches.back().count + 1, row.path};
    ++index;
  }
  std::ranges::sort(stretches, std::greater{},
                    [](const Stretch& own) { return std::pair(own.count, own.path.size()); });
  std::vector<AttentionBatch> batches;
  for (std::span<const Stretch> left = stretches; !left.empty();) {
    const std::int64_t most = kMaxGatheredTokens / std::ssize(left[0].path);
    std::int64_t size = 1;
    while (size < std::min(most, std::ssize(left)) && left[size].count == left[0].count) ++size;
    batches.push_back(batch_of(left.first(size), positions, group));
    left = left.subspan(size);
  }
  return batches;
}

void attend_to_cache(const AttentionBatch& batch, const at::Tensor& queries,
                     const at::Tensor& cache, const at::Tensor& out) {
  const at::Tensor past = cache.index_select(0, batch.blocks.flatten())
                              .unflatten(0, batch.blocks.sizes())
                              .permute({2, 0, 3, 1, 4});
  // GQA: put each KV head's query heads on the sequence axis, so K and V need not be repeated.
  const at::Tensor own = queries.index_select(0, batch.rows.flatten())
                             .unflatten(1, {cache.size(2), -1})
                             .unflatten(0, batch.rows.sizes())
                             .transpose(1, 2);
  const at::Tensor mixed =
      at::scaled_dot_product_attention(own.flatten(2, 3), past[0], past[1], batch.mask);
  out.index_copy_(0, batch.rows.flatten(),
                  mixed.reshape(own.sizes()).transpose(1, 2).flatten(2, 3).flatten(0, 1));
}

}  // namespace

const at::Tensor& TensorDecoder::cache(std::size_t layer, const Projections& fresh,
                                       const at::Tensor& blocks, std::int64_t extent) {
  const at::Tensor both = at::stack({fresh.keys, fresh.values}, 1);
  if (layer == layers_.size()) layers_.push_back(both.slice(0, 0, 0));
  at::Tensor& own = layers_[layer];
  if (own.size(0) < extent) {
    // Past the budget it grows by an eighth, so that it is not copied for each token.
    const std::int64_t size =
        extent <= most_blocks_ ? std::min(2 * extent, most_blocks_) : extent + extent / 8;
    const at::Tensor old =
        std::exchange(own, both.new_empty({size, 2, both.size(2), both.size(3)}));
    own.narrow(0, 0, old.size(0)).copy_(old);
  }
  return own.index_copy_(0, blocks, both);
}

void TensorDecoder::run(const Pass& pass, std::span<Draw> draws) {
  const c10::InferenceMode no_gradients;
  const Llama& model = model_.value();
  const auto column = [&](const auto& value_of) {
    Indices values(pass.rows.size());
    std::ranges::transform(pass.rows, values.begin(), value_of);
    return tensor_on(model.device(), values);
  };
  const at::Tensor blocks = column([](const Pass::Row& row) { return row.path.back(); });
  const at::Tensor positions = column([](const Pass::Row& row) { return row.path.size() - 1; });
  const std::vector<AttentionBatch> batches =
      attention_batches(pass, positions, model.shape().heads / model.shape().kv_heads);
  const at::Tensor states = model.run_layers(
      column(&Pass::Row::token), positions, [&](std::size_t layer, const Projections& fresh) {
        const at::Tensor& past = cache(layer, fresh, blocks, pass.extent);
        at::Tensor out = fresh.queries.new_empty(fresh.queries.sizes());
        for (const AttentionBatch& batch : batches)
          attend_to_cache(batch, fresh.queries, past, out);
        return out;
      });
  if (draws.empty()) return;
  sample_tokens(model.outputs_of(states.index_select(0, tensor_on(model.device(), pass.outputs))),
                draws);
}

}  // namespace rlrun::rl
