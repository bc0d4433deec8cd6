// A Llama-style decoder, which computes what transformers' Llama, Qwen2 and Qwen3 do.
#pragma once

#include <functional>

#include "rl/model/llama_shape.hpp"
#include "rl/torch/model/attention.hpp"

namespace rlrun::rl {

/// Splits the flat tensor `weights` into one view per parameter, with the shapes that
/// `llama_parameters` lists.
std::vector<at::Tensor> split_parameters(const LlamaShape& shape, const at::Tensor& weights,
                                         Head head = Head::policy);

/// The memory limits of a forward pass. A pass that would exceed them uses activation
/// checkpointing.
struct MemoryLimits {
  std::int64_t activation_bytes = std::int64_t{8} << 30U;
  /// The maximum number of logits to compute at once.
  std::int64_t logits = std::int64_t{1} << 28U;
};

/// A decoder-only transformer over the caller's parameter tensors. Copies of a `Llama` share those
/// tensors.
class Llama {
 public:
  /// Uses the given tensors without copying, so gradients flow back to them.
  Llama(LlamaShape shape, const std::vector<at::Tensor>& parameters);
  Llama(const LlamaShape& shape, const at::Tensor& weights, Head head = Head::policy)
      : Llama(shape, split_parameters(shape, weights, head)) {}

  [[nodiscard]] const LlamaShape& shape() const { return shape_; }
  [[nodiscard]] at::Device device() const { return norm_.device(); }

  /// Runs the forward pass on a batch that is packed as a prefix tree, and returns fp32 logits (or
  /// values, for a value head) at the `wanted` token positions.
  [[nodiscard]] at::Tensor forward(const Packing& packing, const Indices& wanted) const;

  /// The forward pass, split in two: `states_at` runs the transformer layers on a packed batch and
  /// returns the hidden states, and `outputs_of` applies the final norm and the output layer to
  /// them.
  [[nodiscard]] at::Tensor states_at(const Packing& packing, const Indices& wanted) const;
  [[nodiscard]] at::Tensor outputs_of(const at::Tensor& states) const;

  using Attend = std::function<at::Tensor(std::size_t layer, const Projections&)>;
  /// Returns the hidden states before the final norm: [tokens, hidden].
  [[nodiscard]] at::Tensor run_layers(const at::Tensor& tokens, const at::Tensor& positions,
                                      const Attend& attend) const;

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

  /// RoPE's cosines and signed sines for each token.
  using Rotation = std::pair<at::Tensor, at::Tensor>;
  [[nodiscard]] at::Tensor run_layer(std::size_t index, const at::Tensor& input,
                                     const Rotation& rotation, const Attend& attend) const;
  /// Estimates the activation memory that autograd would keep for `tokens` tokens, over all layers.
  [[nodiscard]] std::int64_t activation_bytes(std::int64_t tokens) const;
  /// Applies RMSNorm, computed in fp32.
  [[nodiscard]] at::Tensor normalize(const at::Tensor& x, const at::Tensor& scale) const;

  LlamaShape shape_;
  at::Tensor speeds_;  ///< RoPE's inverse frequencies.
  at::Tensor embedding_, norm_;
  Linear head_;
  std::vector<Layer> layers_;
};

/// Returns the model with its weights on the device and in the dtype of `options`.
Llama load_llama(const LoadedModel& model, const at::TensorOptions& options, Head head);

/// Returns randomly initialized weights, as one flat fp32 tensor.
at::Tensor initial_llama_weights(const LlamaShape& shape, std::uint64_t seed);

}  // namespace rlrun::rl
