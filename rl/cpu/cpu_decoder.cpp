#include "rl/cpu/cpu_decoder.hpp"

#include <cmath>
#include <cstring>

namespace rlrun::rl::cpu {

void CpuDecoder::Rows::reserve(std::int64_t count) {
  if (count <= capacity) return;
  const std::int64_t rows = round_up(std::max(count, 2 * capacity), kRowPadding);
  pages = Pages(rows * stride * 4);
  capacity = rows;
}

CpuDecoder::CpuDecoder(const LlamaShape& shape, bool bf16, std::int64_t threads,
                       const Kernels& kernels)
    : shape_(shape),
      kernels_(kernels),
      team_(threads),
      weights_(shape, bf16, kernels),
      speeds_(rope_divisors(shape)),
      block_bytes_(2 * shape.kv_heads * weights_.head_stride * (bf16 ? 2 : 4)),
      chunks_(shape.layers) {
  for (std::size_t pair = 0; pair < speeds_.size(); ++pair) {
    const float exponent = static_cast<float>(2 * pair) / static_cast<float>(shape.head_size);
    speeds_[pair] = 1 / std::pow(static_cast<float>(shape.rope_theta), exponent) / speeds_[pair];
  }
  const PackedWeights::Layer& layer = weights_.layers.at(0);
  residual_.stride = update_.stride = layer.down.columns;
  rotations_.stride = weights_.head_stride;
  inputs_.stride = std::max({layer.qkv.depth, layer.output.depth, layer.down.depth});
  qkv_.stride = layer.qkv.columns;
  gate_up_.stride = layer.gate_up.columns;
  logits_.stride = weights_.head.columns;
  scratch_.stride = std::max(residual_.stride, 2 * qkv_.stride + 2 * kLanes * weights_.head_stride +
                                                   2 * kLanes * shape.heads);
  scratch_.reserve(team_.size());
  while (std::ssize(samplers_) < team_.size())
    samplers_.emplace_back(shape.vocabulary_size, kernels);
}

void CpuDecoder::run(const Pass& pass, std::span<Draw> draws) {
  make_room(pass);
  embed(pass);
  for (std::int64_t index = 0; index < shape_.layers; ++index) run_layer(pass, index);
  if (!draws.empty()) sample(pass, draws);
}

void CpuDecoder::make_room(const Pass& pass) {
  for (Rows* rows : {&residual_, &rotations_, &inputs_, &qkv_, &gate_up_, &update_})
    rows->reserve(std::ssize(pass.rows));
  logits_.reserve(std::ssize(pass.outputs));
  const std::int64_t part = kChunkBlocks * block_bytes_;
  while (std::ssize(cache_) * kChunkBlocks < pass.extent) {
    auto* const start = cache_.emplace_back(shape_.layers * part).as<std::byte>();
    for (std::int64_t layer = 0; layer < shape_.layers; ++layer)
      chunks_[layer].push_back(start + layer * part);
  }
}

void CpuDecoder::embed(const Pass& pass) {
  for (const Pass::Row& row : pass.rows) {
    if (row.token < 0 || row.token >= shape_.vocabulary_size)
      throw Error("the token " + std::to_string(row.token) + " is not in the model's vocabulary");
  }
  team_.for_each(std::ssize(pass.rows), [&](std::int64_t row, std::int64_t /*member*/) {
    weights_.embed(pass.rows[row].token, residual_[row]);
    std::fill_n(update_[row], update_.stride, 0);
    const auto position = static_cast<float>(pass.rows[row].path.size() - 1);
    for (std::size_t pair = 0; pair < speeds_.size(); ++pair) {
      rotations_[row][pair] = std::cos(position * speeds_[pair]);
      rotations_[row][speeds_.size() + pair] = std::sin(position * speeds_[pair]);
    }
  });
}

void CpuDecoder::run_layer(const Pass& pass, std::int64_t index) {
  const PackedWeights::Layer& layer = weights_.layers[index];
  const std::int64_t rows = std::ssize(pass.rows);
  const std::int64_t inner = shape_.intermediate_size;
  team_.for_each(rows, [&](std::int64_t row, std::int64_t member) {
    add_and_normalize(row, layer.attention_norm, layer.qkv, row, member);
  });
  multiply(layer.qkv, rows, qkv_);
  team_.for_each(rows, [&](std::int64_t row, std::int64_t /*member*/) {
    rotate_and_cache(row, pass.rows[row].path.back(), index);
  });
  team_.for_each(rows, [&](std::int64_t row, std::int64_t member) {
    attend(row, pass.rows[row], index, member);
  });
  multiply(layer.output, rows, update_);
  team_.for_each(rows, [&](std::int64_t row, std::int64_t member) {
    if (layer.output.bias != nullptr) kernels_.add(update_[row], layer.output.bias, update_.stride);
    add_and_normalize(row, layer.mlp_norm, layer.gate_up, row, member);
  });
  multiply(layer.gate_up, rows, gate_up_);
  team_.for_each(rows, [&](std::int64_t row, std::int64_t /*member*/) {
    kernels_.swiglu(gate_up_[row], gate_up_[row] + round_up(inner, kLanes), inner);
    set_input(layer.down, row, gate_up_[row], inner);
  });
  multiply(layer.down, rows, update_);
}

void CpuDecoder::sample(const Pass& pass, std::span<Draw> draws) {
  const std::int64_t outputs = std::ssize(pass.outputs);
  team_.for_each(outputs, [&](std::int64_t output, std::int64_t member) {
    add_and_normalize(pass.outputs[output], weights_.norm, weights_.head, output, member);
  });
  multiply(weights_.head, outputs, logits_);
  for (std::int64_t output = 0; output < outputs; ++output)
    std::fill(logits_[output] + shape_.vocabulary_size, logits_[output + 1], -INFINITY);
  team_.for_each(std::ssize(draws), [&](std::int64_t index, std::int64_t member) {
    samplers_[member].sample(logits_[draws[index].output], draws[index]);
  });
}

void CpuDecoder::add_and_normalize(std::int64_t row, const float* scale, const PackedMatrix& next,
                                   std::int64_t input_row, std::int64_t member) {
  kernels_.add(residual_[row], update_[row], shape_.hidden_size);
  kernels_.normalize(residual_[row], scale, shape_.hidden_size, static_cast<float>(shape_.norm_eps),
                     scratch_[member]);
  set_input(next, input_row, scratch_[member], shape_.hidden_size);
}

void CpuDecoder::rotate_and_cache(std::int64_t row, Block block, std::int64_t layer) {
  const PackedWeights::Layer& own = weights_.layers[layer];
  const std::int64_t stride = weights_.head_stride;
  const std::int64_t half = shape_.head_size / 2;
  if (own.qkv.bias != nullptr) kernels_.add(qkv_[row], own.qkv.bias, qkv_.stride);
  for (std::int64_t head = 0; head < shape_.heads + shape_.kv_heads; ++head) {
    float* const x = qkv_[row] + head * stride;
    const bool is_query = head < shape_.heads;
    if (shape_.qk_norm) {
      kernels_.normalize(x, is_query ? own.query_norm : own.key_norm, shape_.head_size,
                         static_cast<float>(shape_.norm_eps), x);
    }
    const float scale = is_query ? 1 / std::sqrt(static_cast<float>(shape_.head_size)) : 1;
    kernels_.rotate(x, rotations_[row], half, scale);
  }
  std::byte* to = chunks_[layer][block / kChunkBlocks] + block % kChunkBlocks * block_bytes_;
  for (std::int64_t head = shape_.heads; head < shape_.heads + shape_.kv_heads; ++head) {
    for (const std::int64_t key_or_value : {head, head + shape_.kv_heads}) {
      store(qkv_[row] + key_or_value * stride, stride, to);
      to += stride * (weights_.bf16 ? 2 : 4);
    }
  }
}

void CpuDecoder::attend(std::int64_t row, const Pass::Row& token, std::int64_t layer,
                        std::int64_t member) {
  const std::int64_t stride = weights_.head_stride;
  const std::int64_t size = shape_.head_size;
  float* const out = scratch_[member];
  (weights_.bf16 ? kernels_.attend_bf16 : kernels_.attend_fp32)(
      {qkv_[row], out, token.path.data(), std::ssize(token.path), chunks_[layer].data(),
       shape_.heads, shape_.kv_heads, stride, out + qkv_.stride});
  for (std::int64_t head = 1; size < stride && head < shape_.heads; ++head)
    std::memmove(out + head * size, out + head * stride, size * sizeof(float));
  set_input(weights_.layers[layer].output, row, out, shape_.heads * size);
}

void CpuDecoder::set_input(const PackedMatrix& matrix, std::int64_t row, float* numbers,
                           std::int64_t count) {
  const std::int64_t padded = weights_.bf16 ? 2 * matrix.depth : matrix.depth;
  std::fill(numbers + count, numbers + padded, 0);
  store(numbers, padded, inputs_.pages.as<Word>() + row * matrix.depth);
}

void CpuDecoder::store(const float* numbers, std::int64_t count, void* to) const {
  if (weights_.bf16) return kernels_.narrow(numbers, count, static_cast<std::uint16_t*>(to));
  std::memcpy(to, numbers, count * sizeof(float));
}

void CpuDecoder::multiply(const PackedMatrix& matrix, std::int64_t rows, const Rows& out) {
  // The rows that a thread works on should stay in its L2 cache.
  constexpr std::int64_t kWordsAtOnce = std::int64_t{1} << 17;
  const std::int64_t rows_at_once = round_up(kWordsAtOnce / matrix.depth + 1, 3 * kRowPadding);
  const std::int64_t strips = matrix.columns / kStripColumns;
  const std::int64_t parts = std::min(team_.size(), strips);
  const auto kernel = weights_.bf16 ? kernels_.multiply_bf16 : kernels_.multiply_fp32;
  team_.for_each(parts, [&](std::int64_t part, std::int64_t /*member*/) {
    const std::int64_t first = strips * part / parts;
    const std::int64_t column = first * kStripColumns;
    for (std::int64_t row = 0; row < rows; row += rows_at_once) {
      kernel({inputs_.pages.as<Word>() + row * matrix.depth, std::min(rows_at_once, rows - row),
              matrix.depth, matrix.words + column * matrix.depth,
              strips * (part + 1) / parts - first, out[row] + column, out.stride});
    }
  });
}

}  // namespace rlrun::rl::cpu
