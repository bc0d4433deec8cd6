// The model that a run starts from, which is also its reference model. It is kept in base/.
#pragma once

#include <rlrun/rl/config.hpp>

#include <optional>

#include "rl/model/array_files.hpp"

namespace rlrun::rl {

/// Returns the built-in model's weights after random initialization and the supervised warm-up
/// steps, which run on this process's CPU. It is defined in rl/torch.
Buckets warm_up(const Config& config);

/// Fills in the config's model, except for its weights, and checks the settings that depend on it.
void describe_model(Config& config, const std::filesystem::path& source);

/// Like `describe_model`, but it also loads the weights of `model.name` into `config.base`.
void load_base_model(Config& config);

/// Fills in the config's model and weights, makes sure that `folder` has them, and returns the
/// checksum of the weights file. For a resumed run, `known` is the checksum in its manifest.
FileSum obtain_base_model(const std::filesystem::path& folder, Config& config,
                          const std::optional<FileSum>& known);

}  // namespace rlrun::rl
