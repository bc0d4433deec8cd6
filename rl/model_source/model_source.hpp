// Where a model comes from: a run makes the toy model, and reads any other from files.
#pragma once

#include <optional>

#include "rl/backends/backend_factory.hpp"
#include "rl/model_source/checksums.hpp"

namespace rlrun::rl {

/// The defaults that depend on the model, and which settings apply to it.
struct ModelDefaults {
  std::int64_t max_tokens = 0;
  double lr = 0;
  double sft_lr = 0;
  bool gains_from_gpu = false;
  bool has_own_dataset = false;  ///< Whether `rlrun sft` can do without `data.name`.
  bool takes_toy_settings = false;
  bool takes_template_settings = false;
};

/// The origin of one model's description and weights.
class ModelSource {
 public:
  /// The phrases with which messages refer to the source.
  struct Phrases {
    std::string loading;        ///< The progress line while the model is loaded.
    std::string other_weights;  ///< The reason why `load` gives other weights than it once did.
  };

  virtual ~ModelSource() = default;

  [[nodiscard]] virtual ModelDefaults defaults() const = 0;
  [[nodiscard]] virtual Phrases phrases() const = 0;
  /// Describes the model without downloading its weights. `copy` is a folder in which a run has
  /// saved the model; with it, the original need not exist any more.
  [[nodiscard]] virtual ModelInfo describe(
      const std::optional<std::filesystem::path>& copy) const = 0;
  /// Adds the weights to `info`, which comes from `describe`. It corrects `info` where the weights
  /// contradict it.
  [[nodiscard]] virtual LoadedModel load(ModelInfo info, const BackendFactory& backends) const = 0;
  /// Returns the checksums of the files that the model is read from, each under a name that begins
  /// with `whose`. There are none for a model that is not local, unless `may_download` is set.
  [[nodiscard]] virtual Inputs fingerprint(const std::string& whose, bool may_download) const = 0;
};

/// Returns the source of the policy that `model.name` names. Only the toy model uses `toy` and
/// `seed`, and only in `describe`, `load` and `phrases`.
std::unique_ptr<ModelSource> model_source(const std::string& name, const ToyConfig& toy = {},
                                          std::int64_t seed = 0);

/// Returns the source that makes the toy model from its settings.
std::unique_ptr<ModelSource> toy_source(const ToyConfig& toy, std::int64_t seed);
/// Returns the source that reads a folder or a Hugging Face id.
std::unique_ptr<ModelSource> pretrained_source(const std::string& name, Head head);

}  // namespace rlrun::rl
