#pragma once

#include <mutex>

#include "rl/torch/engine/decoding.hpp"
#include "rl/torch/engine/receiver.hpp"

namespace rlrun::rl {

/// The built-in inference engine. It caches the newest weights that any call has asked for, and
/// keeps no state, such as a KV cache, that was computed with older weights.
class BuiltInEngine {
 public:
  BuiltInEngine(LlamaShape shape, const Device& device, Tokens end_tokens)
      : shape_(std::move(shape)), device_(device), end_tokens_(std::move(end_tokens)) {}

  /// Asks the trainer to send each version of the weights to this engine's GPU, if it has one.
  /// `limit` is the timeout of a transfer. Call it before the first `complete`.
  void subscribe(const Channel<detail::Order>& orders, Duration limit);

  /// Generates one completion for each request, with weights at least as new as `weights`.
  std::vector<Turn> complete(const std::vector<Request>& requests, const Weights& weights);

 private:
  struct Loaded {
    long lineage = 0;
    long version = 0;
    Llama model;
  };

  /// Returns a model whose weights are at least as new as `weights`, and loads them if needed. The
  /// returned model stays valid even if a later call loads a newer one.
  std::shared_ptr<const Loaded> at_least(const Weights& weights);
  at::Tensor fetch(const Weights& weights);

  LlamaShape shape_;
  Device device_;
  Tokens end_tokens_;
  std::optional<Receiver> receiver_;
  std::mutex mutex_;
  std::shared_ptr<const Loaded> newest_;
};

}  // namespace rlrun::rl
