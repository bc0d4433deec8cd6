// The roles that only read weights.
#include <rlrun/rl/roles.hpp>

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>

#include "rl/llama_files.hpp"
#include "rl/torch/policy.hpp"

namespace rlrun::rl {

/// The model for the weights that were last asked for. It reads them in the store.
class Engine {
 public:
  Engine(ModelConfig config, const RoleConfig& role) : config_(std::move(config)) {
    at::set_num_threads(std::max(1, static_cast<int>(role.cpus)));
  }

  const Llama& model_for(const Weights& weights) {
    const Ref<Buffer>& bucket = weights.buckets.at(0);
    if (model_ && bucket == loaded_) return *model_;
    const PrivateView view = bucket.get().private_view();
    const std::int64_t size = llama_size(config_);
    if (view.bytes().size() != size * sizeof(float)) {
      throw Error("these weights are for a model of another size");
    }
    loaded_ = bucket;
    return model_.emplace(config_, at::from_blob(
                                       view.bytes().data(), {size}, [view](void* /*data*/) {},
                                       at::TensorOptions(at::kFloat)));
  }

 private:
  ModelConfig config_;
  Ref<Buffer> loaded_;
  std::optional<Llama> model_;
};

SingleTurnRollout::SingleTurnRollout(const Config& config)
    : sampling_(config.sampling),
      engine_(std::make_unique<Engine>(config.model, config.roles.rollout)) {}

SingleTurnRollout::~SingleTurnRollout() = default;

Samples SingleTurnRollout::generate(const Prompt& prompt, const Weights& weights) {
  std::mt19937_64 random(prompt.seed);
  const std::vector<std::string> copies(sampling_.rollouts_per_example, prompt.text);
  Samples samples{prompt, rl::generate(engine_->model_for(weights), copies,
                                       {sampling_.max_tokens, sampling_.temperature, &random})};
  for (Episode& episode : samples.episodes) episode.turns.back().version = weights.version;
  return samples;
}

Reference::Reference(const Config& config)
    : temperature_(config.sampling.temperature),
      engine_(std::make_unique<Engine>(config.model, config.roles.reference)) {}

Reference::~Reference() = default;

Logprobs Reference::logprobs(const Samples& samples, const Weights& base) {
  const std::vector<const Episode*> episodes = pointers_to(samples.episodes);
  const at::Tensor all = policy_logprobs(engine_->model_for(base), episodes, temperature_);

  Logprobs rows;
  const auto* next = all.const_data_ptr<float>();
  for (const Episode* episode : episodes) {
    std::size_t count = 0;
    for (const Turn& turn : episode->turns) count += turn.from_policy ? turn.tokens.size() : 0;
    rows.emplace_back(next, next + count);
    next += count;
  }
  return rows;
}

}  // namespace rlrun::rl
