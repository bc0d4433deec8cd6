// The built-in engine: it holds the newest weights that a call has brought, and nothing that was
// computed from older ones.
#include "rl/lockstep.hpp"
#include "rl/torch/policy.hpp"
#include "rl/torch/receiver.hpp"

namespace rlrun::rl {

class Engine {
 public:
  struct Loaded {
    long lineage = 0;
    long version = 0;
    Llama model;
  };

  explicit Engine(Config settings) : config(std::move(settings)) {
    if (device_.gpu != nullptr && config.roles.trainer.gpus > 0) receiver_.emplace(config, device_);
  }

  /// A call keeps what it gets, whatever later calls bring.
  std::shared_ptr<const Loaded> at_least(const Weights& weights) {
    const std::lock_guard lock(mutex_);
    if (!newest_ || newest_->lineage != weights.lineage || newest_->version < weights.version) {
      newest_.reset();
      newest_ = std::make_shared<Loaded>(
          Loaded{weights.lineage, weights.version, Llama(config.model, fetch(weights))});
    }
    return newest_;
  }

  const Config config;

 private:
  at::Tensor fetch(const Weights& weights) {
    const at::Tensor delivered = receiver_ ? receiver_->take(weights) : at::Tensor();
    if (delivered.defined()) return delivered.to(device_.options);
    const Buckets buckets =
        weights.folder.empty() ? weights.buckets : read_array(weights.folder / kModelFile).array;
    return load_array(buckets, type_for(weights.bf16), llama_size(config.model), device_.options);
  }

  Device device_{config.model, config.roles.rollout};
  std::optional<Receiver> receiver_;
  std::mutex mutex_;
  std::shared_ptr<const Loaded> newest_;
};

std::shared_ptr<Engine> detail::make_engine(const Config& config) {
  return std::make_shared<Engine>(config);
}

Samples detail::play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                           const std::function<void(Dialogue&)>& play) {
  const SamplingConfig& sampling = engine.config.sampling;
  std::mt19937_64 random(prompt.seed);
  const auto generate = [&](const std::vector<Episode*>& episodes) {
    const auto loaded = engine.at_least(weights);
    add_turns(loaded->model, episodes,
              {sampling.max_tokens, sampling.temperature, &random, loaded->version});
  };
  return {prompt, Lockstep(sampling.rollouts_per_example, prompt.seed).run(play, generate)};
}

}  // namespace rlrun::rl
