// The model that a run starts from, which is also its reference. It is kept in base/.
#pragma once

#include <rlrun/rl/config.hpp>

#include <optional>

#include "rl/model/array_files.hpp"

namespace rlrun::rl {

/// Random weights after the config's supervised steps, on this process's CPU. In rl/torch.
Buckets warm_up(const Config& config);

/// Fills in all of the config's model but its weights, and checks the settings that depend on it.
void describe_model(Config& config, const std::filesystem::path& source);

/// The same with its weights, from where the config names them.
void load_base_model(Config& config);

/// Fills in the config's model, and returns the sum of its file. For a resumed run, `known` is the
/// sum in its manifest.
FileSum obtain_base_model(const std::filesystem::path& folder, Config& config,
                          const std::optional<FileSum>& known);

}  // namespace rlrun::rl
