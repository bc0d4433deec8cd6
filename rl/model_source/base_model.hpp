// Loads the base model: the model that training starts from, which is also the reference model. A
// copy is kept in the run's base/ folder.
#pragma once

#include "rl/model/array_files.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {

/// The settings that select the base model, and those that are validated against it.
struct BaseModelSettings {
  ModelConfig model{};
  ToyConfig toy{};
  std::int64_t seed = 0;
  std::vector<std::string> stop_tokens{};
  std::int64_t seq_len = 0;

  static BaseModelSettings of(const Config& config) {
    return {config.model, config.toy, config.seed, config.sampling.stop_tokens, config.seq_len};
  }
};

/// Returns the base model's metadata without downloading its weights, and validates the settings
/// against it. The configured stop tokens are added to the model's end-of-sequence tokens.
ModelInfo describe_base_model(const BaseModelSettings& settings);

/// Returns the base model with its weights loaded. For the built-in toy model, they are generated.
LoadedModel load_base_model(const BaseModelSettings& settings, const BackendFactory& backends);

/// A base model that is saved in the run's base/ folder.
struct SavedModel {
  LoadedModel model{};
  FileSum sum{};  ///< The checksum of the weights file.
};

/// Returns the base model, and makes sure that it is saved in `folder`. For a resumed run, `known`
/// is the checksum that the checkpoint's manifest records for the base model's weights.
SavedModel obtain_base_model(const std::filesystem::path& folder, const BaseModelSettings& settings,
                             const BackendFactory& backends, const std::optional<FileSum>& known);

/// Does what `obtain_base_model` does, for a model that transformers loads from `folder`. The
/// weights are linked into that folder, and are never held in memory.
SavedModel link_base_model(const std::filesystem::path& folder, const BaseModelSettings& settings,
                           const std::optional<FileSum>& known);

}  // namespace rlrun::rl
