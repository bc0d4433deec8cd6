// Checksums of a run's inputs other than its settings. They reveal when an input has changed
// (guarantee R8).
#pragma once

#include "rl/data/prompts.hpp"
#include "rl/model_source/checksums.hpp"

namespace rlrun::rl {

/// Returns whether a run may go on after a change to that input, if `ckpt.allow_changes` is set.
bool may_change_on_request(const std::string& input);

/// Returns the checksums of the Python files that the settings name, and of the user's own
/// modules that those import.
Inputs inputs_of_functions(const Config& config);

/// Returns the checksums of a model's config, tokenizer and weights. `name` is a folder or a
/// Hugging Face id. The result is empty for the built-in toy model. It is also empty for a Hugging
/// Face id, unless `may_download` is set.
Inputs inputs_of_model(const std::string& name, bool may_download);

/// Returns the checksums of any reward model, and of the held-out prompts.
Inputs inputs_of_task(const std::string& reward_model, const PromptSets& prompts,
                      bool may_download);

/// Returns the checksums of the base model, any reward model, the evaluation prompts and the code.
/// A base model from the Hugging Face Hub is skipped: the run keeps its own copy, so downloading
/// the model again to check it is unnecessary.
Inputs inputs_of_run(const Config& config, const PromptSets& prompts, bool may_download);

/// Returns the names of the inputs that are in both maps with different checksums.
std::vector<std::string> changed_inputs(const Inputs& was, const Inputs& is);

}  // namespace rlrun::rl
