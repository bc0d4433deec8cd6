#include "rl/torch/model/llama.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <random>

#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/recompute.hpp"

namespace rlrun::rl {

std::vector<at::Tensor> split_parameters(const LlamaShape& shape, const at::Tensor& weights,
                                         Head head) {
  const std::vector<Parameter> parameters = llama_parameters(shape, head);
  Indices counts(parameters.size());
  std::ranges::transform(parameters, counts.begin(), &Parameter::count);
  std::vector<at::Tensor> pieces = weights.split_with_sizes(counts);
  for (std::size_t index = 0; index < pieces.size(); ++index)
    pieces[index] = pieces[index].view(parameters[index].shape);
  return pieces;
}

Llama::Llama(LlamaShape shape, const std::vector<at::Tensor>& parameters)
    : shape_(std::move(shape)) {
  auto unused = parameters.begin();
  const auto next = [&](bool exists = true) { return exists ? *unused++ : at::Tensor(); };
  const auto linear = [&](bool has_bias = false) { return Linear{next(), next(has_bias)}; };
  embedding_ = next();
  for (std::int64_t layer = 0; layer < shape_.layers; ++layer) {
    layers_.push_back({next(), linear(shape_.qkv_bias), linear(shape_.qkv_bias),
                       linear(shape_.qkv_bias), linear(shape_.output_bias), next(shape_.qk_norm),
                       next(shape_.qk_norm), next(), linear(), linear(), linear()});
  }
  norm_ = next();
  head_ = {unused == parameters.end() ? embedding_ : next()};
  const std::int64_t size = shape_.head_size;
  speeds_ = (at::pow(shape_.rope_theta, at::arange(0, size, 2, at::kFloat) / size).reciprocal() /
             at::tensor(rope_divisors(shape_), at::kFloat))
                .to(device());
}

at::Tensor Llama::Linear::operator()(const at::Tensor& x) const {
  return at::linear(x, weight, bias);
}

at::Tensor Llama::forward(const Packing& packing, const Indices& wanted) const {
  return outputs_of(states_at(packing, wanted));
}

at::Tensor Llama::states_at(const Packing& packing, const Indices& wanted) const {
  // Copy `packing`: activation checkpointing may run this lambda again in the backward pass, after
  // the caller's `Packing` is destroyed.
  const Attend with_tree = [tree = std::make_shared<const Packing>(packing)](
                               std::size_t /*layer*/, const Projections& all) {
    return attend(*tree, all);
  };
  return run_layers(packing.tokens, packing.positions, with_tree)
      .index_select(0, tensor_on(device(), wanted));
}

at::Tensor Llama::run_layers(const at::Tensor& tokens, const at::Tensor& positions,
                             const Attend& attend) const {
  const at::Tensor angles = positions.to(at::kFloat).outer(speeds_).unsqueeze(1);
  const Rotation rotation{at::cat({angles.cos(), angles.cos()}, -1).to(norm_.dtype()),
                          at::cat({-angles.sin(), angles.sin()}, -1).to(norm_.dtype())};
  at::Tensor x = at::embedding(embedding_, tokens);
  const bool recomputes =
      x.requires_grad() && activation_bytes(tokens.numel()) > limits.activation_bytes;
  const auto copy = recomputes ? std::make_shared<const Llama>(*this) : nullptr;
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    x = recomputes ? recomputed(
                         [=](const at::Tensor& input) {
                           return copy->run_layer(index, input, rotation, attend);
                         },
                         x)
                   : run_layer(index, x, rotation, attend);
  }
  return x;
}

at::Tensor Llama::run_layer(std::size_t index, const at::Tensor& input, const Rotation& rotation,
                            const Attend& attend) const {
  const Layer& layer = layers_[index];
  const std::int64_t size = shape_.head_size;
  const auto rotated = [&](at::Tensor heads, const at::Tensor& scale) {
    if (scale.defined()) heads = normalize(heads, scale);
    return (heads * rotation.first).addcmul(heads.roll(size / 2, -1), rotation.second);
  };
  at::Tensor y = normalize(input, layer.attention_norm);
  const auto heads = [&](const Linear& project) { return project(y).unflatten(1, {-1, size}); };
  const Projections all{rotated(heads(layer.query), layer.query_norm),
                        rotated(heads(layer.key), layer.key_norm), heads(layer.value)};
  const at::Tensor x = input + layer.output(attend(index, all).flatten(1));
  y = normalize(x, layer.mlp_norm);
  return x + layer.down(at::silu(layer.gate(y)) * layer.up(y));
}

std::int64_t Llama::activation_bytes(std::int64_t tokens) const {
  const std::int64_t elements =
      4 * shape_.intermediate_size + 8 * (shape_.heads * shape_.head_size + shape_.hidden_size);
  // `16 * hidden_size` is the bytes per token of the fp32 activations that each layer's two
  // RMSNorms save for the backward pass.
  return tokens * shape_.layers * (elements * norm_.element_size() + 16 * shape_.hidden_size);
}

at::Tensor Llama::outputs_of(const at::Tensor& states) const {
  return head_(normalize(states, norm_)).to(at::kFloat);
}

at::Tensor Llama::normalize(const at::Tensor& x, const at::Tensor& scale) const {
  const at::Tensor exact = x.to(at::kFloat);
  return (exact * (exact.square().mean(-1, true) + shape_.norm_eps).rsqrt()).to(x.dtype()) * scale;
}

Llama load_llama(const LoadedModel& model, const at::TensorOptions& options, Head head) {
  const LlamaShape shape = llama_shape_of(model.info);
  return {shape, load_array(model.weights, at::kFloat, llama_size(shape, head), options), head};
}

at::Tensor initial_llama_weights(const LlamaShape& shape, std::uint64_t seed) {
  at::Tensor weights = at::ones({llama_size(shape)}, at::kFloat);
  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal(0, 0.05F);
  auto* next = weights.data_ptr<float>();
  for (const Parameter& parameter : llama_parameters(shape)) {
    // Only matrices are randomized. The RMSNorm weights stay at one.
    if (parameter.shape.size() == 2) {
      std::generate_n(next, parameter.count(), [&] { return normal(random); });
    }
    next += parameter.count();
  }
  return weights;
}

}  // namespace rlrun::rl
