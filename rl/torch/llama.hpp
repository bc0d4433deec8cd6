// A Llama-style decoder, which computes what transformers' Llama, Qwen2 and Qwen3 do.
#pragma once

#include <functional>

#include "rl/model/llama_files.hpp"
#include "rl/torch/attention.hpp"

namespace rlrun::rl {

/// Views of the array of `llama_parameters`, each in its shape.
std::vector<at::Tensor> split_parameters(const ModelConfig& config, const at::Tensor& weights,
                                         Head head = Head::policy);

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
  [[nodiscard]] at::Tensor outputs_of(const at::Tensor& states) const;
  [[nodiscard]] at::Tensor normalize(const at::Tensor& x, const at::Tensor& scale) const;

  ModelConfig config_;
  at::Tensor speeds_;  ///< Of the rotations.
  at::Tensor embedding_, norm_;
  Linear head_;
  std::vector<Layer> layers_;
};

at::Tensor initial_llama_weights(const ModelConfig& config, std::uint64_t seed);

}  // namespace rlrun::rl
