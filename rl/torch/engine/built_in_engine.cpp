// The built-in inference engine. It keeps the newest weights that any call has passed, and nothing
// that was computed from older ones.
#include <mutex>

#include "rl/rollout/engine.hpp"
#include "rl/torch/engine/decoding.hpp"
#include "rl/torch/engine/receiver.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {
namespace {

class BuiltInEngine {
 public:
  explicit BuiltInEngine(const Config& config) : config_(config) {
    if (device_.gpu != nullptr && config.roles.trainer.gpus > 0) receiver_.emplace(config, device_);
  }

  std::vector<Turn> complete(const std::vector<Request>& requests, const Weights& weights) {
    const auto loaded = at_least(weights);
    std::vector<Turn> turns =
        generate(loaded->model, requests, {config_.sampling.temperature, config_.sampling.top_p});
    for (Turn& turn : turns) turn.version = loaded->version;
    return turns;
  }

 private:
  struct Loaded {
    long lineage = 0;
    long version = 0;
    Llama model;
  };

  /// Returns a model at least as new as `weights`, loading them if needed. The caller keeps that
  /// model even if a later call loads a newer one.
  std::shared_ptr<const Loaded> at_least(const Weights& weights) {
    const std::lock_guard lock(mutex_);
    if (!newest_ || !suffices(newest_->lineage, newest_->version, weights)) {
      newest_.reset();
      newest_ = std::make_shared<Loaded>(
          Loaded{weights.lineage, weights.version, Llama(config_.model, fetch(weights))});
    }
    return newest_;
  }

  at::Tensor fetch(const Weights& weights) {
    const at::Tensor delivered = receiver_ ? receiver_->take(weights) : at::Tensor();
    if (delivered.defined()) return delivered.to(device_.options);
    const Buckets buckets =
        weights.folder.empty() ? weights.buckets : read_array(weights.folder / kModelFile).array;
    return load_array(buckets, type_for(weights.bf16), llama_size(config_.model), device_.options);
  }

  const Config& config_;
  Device device_{config_.model, config_.roles.rollout};
  std::optional<Receiver> receiver_;
  std::mutex mutex_;
  std::shared_ptr<const Loaded> newest_;
};

}  // namespace

Generator built_in_generator(const Config& config) {
  return std::bind_front(&BuiltInEngine::complete, std::make_shared<BuiltInEngine>(config));
}

}  // namespace rlrun::rl
