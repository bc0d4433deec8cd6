// The sources of models. The built-in toy model is generated from its settings, and any other model
// is read from files.
#pragma once

#include <optional>

#include "rl/backends/backend_factory.hpp"
#include "rl/model_source/checksums.hpp"

namespace rlrun::rl {

/// The model's default values for some settings, and flags that say which settings apply to it.
struct ModelDefaults {
  std::int64_t max_tokens = 0;
  double lr = 0;
  double sft_lr = 0;
  bool gains_from_gpu = false;
  /// Whether the model comes with a built-in dataset, so that `rlrun sft` does not need
  /// `data.name`.
  bool has_own_dataset = false;
  bool takes_toy_settings = false;
  bool takes_template_settings = false;
};

/// The origin of one model's description and weights.
class ModelSource {
 public:
  /// User-facing messages whose wording depends on where the model comes from.
  struct Phrases {
    std::string loading;  ///< The progress message to show while the model is loading.
    /// The message to show when a run loads model weights that differ from those it started with.
    std::string other_weights;
  };

  virtual ~ModelSource() = default;

  [[nodiscard]] virtual ModelDefaults defaults() const = 0;
  [[nodiscard]] virtual Phrases phrases() const = 0;
  /// Returns the model's `ModelInfo` without downloading its weights. `copy` is a folder in which a
  /// run has saved the model. If it is given, the original model need not exist any more.
  [[nodiscard]] virtual ModelInfo describe(
      const std::optional<std::filesystem::path>& copy) const = 0;
  /// Loads the weights of the model that `describe` returned as `info`. Where the weights
  /// contradict `info`, as they may about tied embeddings, the result has a corrected `info`.
  [[nodiscard]] virtual LoadedModel load(ModelInfo info, const BackendFactory& backends) const = 0;
  /// Returns the folder that has the model's weights, after downloading them if need be. Returns
  /// nothing for a model that has no files.
  [[nodiscard]] virtual std::optional<std::filesystem::path> weights_folder() const = 0;
  /// Returns the checksums of the model's files, keyed by names that have the prefix `whose`. If
  /// the model is not on this machine and `may_download` is false, the result is empty.
  [[nodiscard]] virtual Inputs fingerprint(const std::string& whose, bool may_download) const = 0;
};

/// Returns the source of the model that the setting `model.name` names. The `toy` and `seed`
/// arguments apply only to the built-in toy model, which needs them for `describe`, `load` and
/// `phrases`.
std::unique_ptr<ModelSource> model_source(const std::string& name, const ToyConfig& toy = {},
                                          std::int64_t seed = 0);

/// Returns the source that makes the toy model from its settings.
std::unique_ptr<ModelSource> toy_source(const ToyConfig& toy, std::int64_t seed);
/// Returns a source for a pretrained model. `name` is a local folder or a Hugging Face model id.
std::unique_ptr<ModelSource> pretrained_source(const std::string& name, Head head);

}  // namespace rlrun::rl
