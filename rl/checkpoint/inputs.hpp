// What a run reads beside its settings, known by content (R8).
#pragma once

#include <rlrun/rl/config.hpp>

#include "rl/data/prompts.hpp"

namespace rlrun::rl {

/// A checksum for each, under its name in a message, such as "the model's weights".
using Inputs = std::map<std::string, std::string>;

inline constexpr const char* kHeldOutInput = "the held-out prompts";

/// The files that go with the weights in `folder`. Each name begins with `whose`.
Inputs companions_in(const std::filesystem::path& folder, const std::string& whose);

/// The same with the weights, for a model's folder or id. Empty for the built-in model, and for one
/// that is not here, unless it `may_download` that.
Inputs inputs_of_model(const std::string& name, bool may_download);

/// The model, any reward model, and the held-out prompts. A run has its own copy of the model, so
/// that counts only while it is in a folder.
Inputs inputs_of_run(const Config& config, const PromptSets& prompts, bool may_download);

/// The names of those that are in both, and differ.
std::vector<std::string> changed_inputs(const Inputs& was, const Inputs& is);

}  // namespace rlrun::rl
