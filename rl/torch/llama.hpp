// A Llama-style decoder, which computes what Hugging Face's LlamaForCausalLM does.
#pragma once

#include <rlrun/rl/config.hpp>

#include <ATen/core/Tensor.h>

#include <vector>

#include "rl/llama_files.hpp"

namespace rlrun::rl {

/// The keys and values of the tokens so far.
struct KvCache {
  std::int64_t capacity = 0;  ///< In tokens.
  std::int64_t length = 0;
  std::vector<at::Tensor> keys{}, values{};  ///< For each layer: [batch, kv heads, capacity, head].
};

class Llama {
 public:
  /// `weights` is the array of `llama_parameters`. The model views it, and gradients flow to it.
  Llama(ModelConfig config, const at::Tensor& weights, Head head = Head::policy);

  /// Outputs [batch, tokens, the head's], in fp32 on the weights' device, for `tokens` [batch,
  /// tokens]. With a cache, the tokens follow those in it: either all of a prompt, or one more.
  at::Tensor forward(const at::Tensor& tokens, KvCache* cache = nullptr) const;

 private:
  struct Layer {
    at::Tensor attention_norm, query, key, value, output, mlp_norm, gate, up, down;
  };
  struct Rotation {
    at::Tensor cos, sin;
  };

  [[nodiscard]] at::Tensor normalize(const at::Tensor& x, const at::Tensor& scale) const;
  [[nodiscard]] Rotation rotation(std::int64_t first, std::int64_t count) const;
  at::Tensor attend(const at::Tensor& x, std::size_t index, const Rotation& rotation,
                    KvCache* cache) const;

  ModelConfig config_;
  at::Tensor embedding_, norm_, head_;
  std::vector<Layer> layers_;
};

at::Tensor initial_llama_weights(const ModelConfig& config, std::uint64_t seed);

}  // namespace rlrun::rl
