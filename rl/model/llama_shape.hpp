// The architecture that the built-in PyTorch backend implements: Llama, and its variants Qwen2 and
// Qwen3. Only code that runs a Llama or writes its tensors should include this file.
#pragma once

#include <rlrun/rl/assets.hpp>

#include "rl/model/model_files.hpp"

namespace rlrun::rl {

/// The scaling of rotary position embeddings (RoPE). If the model's original context length is set,
/// Llama 3's scaling applies, which divides only the low frequencies by `factor`. Otherwise linear
/// scaling applies, which divides all frequencies by `factor`.
struct RopeScaling {
  double factor = 1;
  double original_context = 0;
  double low_frequency_factor = 0;
  double high_frequency_factor = 0;
};

/// The hyperparameters of a Llama model: its layer sizes and architecture options.
struct LlamaShape {
  std::string type{};  ///< The `model_type` in the model's config.json, such as "llama".
  std::int64_t layers = 0;
  std::int64_t hidden_size = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_size = 0;
  std::int64_t intermediate_size = 0;
  std::int64_t vocabulary_size = 0;
  double norm_eps = 0;
  double rope_theta = 0;
  RopeScaling rope_scaling{};
  bool tied_embeddings = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool qk_norm = false;
};

/// Returns why the built-in Llama implementation would compute this model wrongly, if it would.
std::optional<std::string> why_not_llama(const ModelInfo& model, Head head);

/// Returns the architecture and layer sizes that the model's config.json specifies.
LlamaShape llama_shape_of(const ModelInfo& model);

/// The name and shape of one parameter tensor.
struct Parameter {
  std::string name;  ///< The name in a Hugging Face state dict.
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::int64_t count() const {
    return shape.size() == 1 ? shape[0] : shape[0] * shape[1];
  }
};

/// Returns the parameters in the order in which they are flattened into one weight array: the
/// embedding, the layers, the final norm and the output head, if there is one.
std::vector<Parameter> llama_parameters(const LlamaShape& model, Head head = Head::policy);
std::int64_t llama_size(const LlamaShape& model, Head head = Head::policy);

/// Returns the number that RoPE scaling divides each rotary frequency by, one for each pair of a
/// head's dimensions.
std::vector<float> rope_divisors(const LlamaShape& model);

}  // namespace rlrun::rl
