// A Llama-style decoder, which computes what transformers' Llama, Qwen2 and Qwen3 do.
#pragma once

#include <functional>

#include "rl/model/llama_files.hpp"
#include "rl/torch/model/attention.hpp"

namespace rlrun::rl {

/// Views of the array of `llama_parameters`, each in its shape.
std::vector<at::Tensor> split_parameters(const ModelConfig& config, const at::Tensor& weights,
                                         Head head = Head::policy);

/// How much a pass may keep in memory. Beyond these, it computes things again for the gradients.
struct MemoryLimits {
  std::int64_t activation_bytes = std::int64_t{8} << 30U;
  std::int64_t logits = std::int64_t{1} << 28U;
};

/// A copy shares the parameters.
class Llama {
 public:
  /// Gradients flow to what it is made of.
  Llama(ModelConfig config, const std::vector<at::Tensor>& parameters);
  Llama(const ModelConfig& config, const at::Tensor& weights, Head head = Head::policy)
      : Llama(config, split_parameters(config, weights, head)) {}

  [[nodiscard]] const ModelConfig& config() const { return config_; }
  [[nodiscard]] at::Device device() const { return norm_.device(); }

  /// The head's outputs at the `wanted` nodes, in fp32. It fills the cache, if there is one.
  at::Tensor forward(const Packing& packing, const Indices& wanted, KvCache* cache = nullptr) const;
  /// The same after one more token in each of the cache's rows.
  at::Tensor forward(const Indices& tokens, KvCache& cache) const;

  /// The two halves of the first `forward`: up to the last norm, and from there on.
  [[nodiscard]] at::Tensor states_at(const Packing& packing, const Indices& wanted,
                                     KvCache* cache = nullptr) const;
  [[nodiscard]] at::Tensor outputs_of(const at::Tensor& states) const;

  MemoryLimits limits;

 private:
  struct Linear {
    at::Tensor weight{}, bias{};
    at::Tensor operator()(const at::Tensor& x) const;
  };
  struct Layer {
    at::Tensor attention_norm;
    Linear query, key, value, output;
    at::Tensor query_norm, key_norm, mlp_norm;
    Linear gate, up, down;
  };
  using Attend = std::function<at::Tensor(std::size_t layer, const Projections&)>;

  /// [tokens, hidden], before the last norm.
  [[nodiscard]] at::Tensor run_layers(const at::Tensor& tokens, const at::Tensor& positions,
                                      const Attend& attend) const;
  /// The cosines and the signed sines of each token's angles.
  using Rotation = std::pair<at::Tensor, at::Tensor>;
  [[nodiscard]] at::Tensor run_layer(std::size_t index, const at::Tensor& input,
                                     const Rotation& rotation, const Attend& attend) const;
  /// About what autograd would keep of all layers, for so many tokens.
  [[nodiscard]] std::int64_t activation_bytes(std::int64_t tokens) const;
  [[nodiscard]] at::Tensor normalize(const at::Tensor& x, const at::Tensor& scale) const;

  ModelConfig config_;
  at::Tensor speeds_;  ///< Of the rotations.
  at::Tensor embedding_, norm_;
  Linear head_;
  std::vector<Layer> layers_;
};

at::Tensor initial_llama_weights(const ModelConfig& config, std::uint64_t seed);

}  // namespace rlrun::rl
