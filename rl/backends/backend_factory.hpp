#pragma once

#include "rl/backends/role_backends.hpp"
#include "rl/batching/engine_loop.hpp"
#include "rl/model/model_files.hpp"

namespace rlrun::rl {

/// A thread-safe function that returns an episode's reward.
using Score = std::function<double(const Prompt&, const Episode&)>;

/// The interface through which the RL layer does its computation in LibTorch. rl/torch implements
/// it.
class BackendFactory {
 public:
  virtual ~BackendFactory() = default;

  /// Returns the back end of a trainer rank.
  [[nodiscard]] virtual std::unique_ptr<TrainerBackend> trainer(const Config& config,
                                                                const RunAssets& assets) const = 0;
  /// Returns the back end that runs the reference model.
  [[nodiscard]] virtual std::unique_ptr<ReferenceBackend> reference(
      const Config& config, const RunAssets& assets) const = 0;
  /// Returns the model of a built-in engine that has a GPU.
  [[nodiscard]] virtual std::unique_ptr<EngineModel> gpu_model(const Config& config,
                                                               const RunAssets& assets) const = 0;
  /// Returns a function that scores with the run's reward model.
  [[nodiscard]] virtual Score reward_model(const Config& config, const RunAssets& assets) const = 0;
  /// Returns the toy model's weights after random initialization and the supervised warm-up steps,
  /// which run on this process's CPU.
  [[nodiscard]] virtual Buckets warm_up(const ModelInfo& model, const WarmUpConfig& settings,
                                        std::int64_t seed) const = 0;
  /// Reads the weights in `folder`, from one file or from shards, as one flat fp32 array.
  [[nodiscard]] virtual Buckets read_safetensors(const std::filesystem::path& folder,
                                                 const ModelInfo& model, Head head) const = 0;
  /// Returns true if the model's config says that the input and output embeddings are tied, but the
  /// weights in `folder` have an `lm_head` that differs from the input embedding.
  [[nodiscard]] virtual bool is_wrongly_tied(const std::filesystem::path& folder,
                                             const ModelInfo& model) const = 0;
};

}  // namespace rlrun::rl

/// The entry point of librlrun_torch. The returned object lasts as long as the process.
extern "C" const rlrun::rl::BackendFactory* rlrun_open_backends();
