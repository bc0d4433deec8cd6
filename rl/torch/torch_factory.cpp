// The entry point of librlrun_torch: a factory that builds each back end from the run's config.
#include "rl/backends/backend_factory.hpp"
#include "rl/torch/engine/built_in_reference.hpp"
#include "rl/torch/engine/gpu_model.hpp"
#include "rl/torch/engine/reward_model.hpp"
#include "rl/torch/model/safetensors.hpp"
#include "rl/torch/trainer/built_in_trainer.hpp"
#include "rl/torch/trainer/warm_up.hpp"

namespace rlrun::rl {
namespace {

class TorchFactory final : public BackendFactory {
 public:
  [[nodiscard]] std::unique_ptr<TrainerBackend> trainer(const Config& config,
                                                        const RunAssets& assets) const override {
    return std::make_unique<BuiltInTrainer>(config, assets);
  }

  [[nodiscard]] std::unique_ptr<ReferenceBackend> reference(
      const Config& config, const RunAssets& assets) const override {
    return std::make_unique<BuiltInReference>(
        LoadedModel{assets.model, assets.base},
        Device(config.model.precision, config.roles.reference.cpus), config.trainer,
        config.sampling.temperature);
  }

  [[nodiscard]] std::unique_ptr<EngineModel> gpu_model(const Config& config,
                                                       const RunAssets& assets) const override {
    return std::make_unique<GpuModel>(config, assets);
  }

  [[nodiscard]] Score reward_model(const Config& config, const RunAssets& assets) const override {
    return reward_model_score(assets.reward_model,
                              Device(config.model.precision, config.roles.reward.cpus),
                              config.model.date);
  }

  [[nodiscard]] Buckets warm_up(const ModelInfo& model, const WarmUpConfig& settings,
                                std::int64_t seed) const override {
    return rl::warm_up(llama_shape_of(model), settings, seed);
  }

  [[nodiscard]] Buckets read_safetensors(const std::filesystem::path& folder,
                                         const ModelInfo& model, Head head) const override {
    return rl::read_safetensors(folder, llama_shape_of(model), head);
  }

  [[nodiscard]] bool is_wrongly_tied(const std::filesystem::path& folder,
                                     const ModelInfo& model) const override {
    const LlamaShape shape = llama_shape_of(model);
    return shape.tied_embeddings && has_own_head(folder, shape);
  }
};

}  // namespace
}  // namespace rlrun::rl

const rlrun::rl::BackendFactory* rlrun_open_backends() { return new rlrun::rl::TorchFactory; }
