#include "rl/torch/llama.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <random>

namespace rlrun::rl {

Llama::Llama(ModelConfig config, const at::Tensor& weights, Head head)
    : config_(std::move(config)) {
  const std::vector<Parameter> parameters = llama_parameters(config_, head);
  std::vector<std::int64_t> counts;
  counts.reserve(parameters.size());
  for (const Parameter& parameter : parameters) counts.push_back(parameter.count());
  const std::vector<at::Tensor> pieces = weights.split_with_sizes(counts);

  std::size_t taken = 0;
  const auto next = [&] {
    const std::size_t index = taken++;
    return pieces[index].view(parameters[index].shape);
  };
  embedding_ = next();
  for (std::int64_t layer = 0; layer < config_.layers; ++layer) {
    layers_.push_back({next(), next(), next(), next(), next(), next(), next(), next(), next()});
  }
  norm_ = next();
  head_ = next();
}

at::Tensor Llama::forward(const at::Tensor& tokens, KvCache* cache) const {
  const Rotation angles = rotation(cache == nullptr ? 0 : cache->length, tokens.size(1));
  at::Tensor x = at::embedding(embedding_, tokens.to(embedding_.device()));
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    x = x + attend(normalize(x, layer.attention_norm), index, angles, cache);
    const at::Tensor y = normalize(x, layer.mlp_norm);
    x = x + at::linear(at::silu(at::linear(y, layer.gate)) * at::linear(y, layer.up), layer.down);
  }
  if (cache != nullptr) cache->length += tokens.size(1);
  return at::linear(normalize(x, norm_), head_).to(at::kFloat);
}

at::Tensor Llama::normalize(const at::Tensor& x, const at::Tensor& scale) const {
  const at::Tensor exact = x.to(at::kFloat);
  return (exact * (exact.square().mean(-1, true) + config_.norm_eps).rsqrt()).to(x.dtype()) * scale;
}

Llama::Rotation Llama::rotation(std::int64_t first, std::int64_t count) const {
  const std::int64_t size = config_.hidden_size / config_.heads;
  const at::Tensor speeds = at::pow(config_.rope_theta, at::arange(0, size, 2, at::kFloat) / -size);
  const at::Tensor half = at::arange(first, first + count, at::kFloat).outer(speeds);
  return {at::cat({half.cos(), half.cos()}, -1).to(norm_.options()),
          at::cat({-half.sin(), half.sin()}, -1).to(norm_.options())};
}

at::Tensor Llama::attend(const at::Tensor& x, std::size_t index, const Rotation& rotation,
                         KvCache* cache) const {
  const Layer& layer = layers_[index];
  const std::int64_t size = config_.hidden_size / config_.heads;
  const std::int64_t batch = x.size(0);
  const std::int64_t count = x.size(1);
  const auto project = [&](const at::Tensor& weight) {
    return at::linear(x, weight).view({batch, count, -1, size}).transpose(1, 2);
  };
  const auto rotate = [&](const at::Tensor& heads) {
    return heads * rotation.cos + heads.roll(size / 2, -1) * rotation.sin;
  };
  const at::Tensor queries = rotate(project(layer.query));
  at::Tensor keys = rotate(project(layer.key));
  at::Tensor values = project(layer.value);

  if (cache != nullptr) {
    const auto extend = [&](std::vector<at::Tensor>& layers, const at::Tensor& fresh) {
      if (layers.size() == index) {
        layers.push_back(fresh.new_empty({batch, config_.kv_heads, cache->capacity, size}));
      }
      layers[index].narrow(2, cache->length, count).copy_(fresh);
      return layers[index].narrow(2, 0, cache->length + count);
    };
    keys = extend(cache->keys, keys);
    values = extend(cache->values, values);
  }
  const at::Tensor mixed = at::scaled_dot_product_attention(
      queries, keys, values, {}, 0, /*is_causal=*/count > 1, {}, /*enable_gqa=*/true);
  return at::linear(mixed.transpose(1, 2).reshape({batch, count, -1}), layer.output);
}

at::Tensor initial_llama_weights(const ModelConfig& config, std::uint64_t seed) {
  at::Tensor weights = at::ones({llama_size(config)}, at::kFloat);
  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal(0, 0.05F);
  auto* next = weights.data_ptr<float>();
  for (const Parameter& parameter : llama_parameters(config)) {
    // The norms' scales stay at one.
    if (parameter.shape.size() == 2) {
      std::generate_n(next, parameter.count(), [&] { return normal(random); });
    }
    next += parameter.count();
  }
  return weights;
}

}  // namespace rlrun::rl
