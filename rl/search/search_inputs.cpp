#include "rl/search/search_inputs.hpp"

#include <fmt/format.h>

#include "rl/common/json.hpp"
#include "rl/search/plan.hpp"

namespace rlrun::rl {
namespace {

/// Returns the checksums of the models, data and code that a hyperparameter search trial uses, or
/// an empty map if they cannot be read.
Inputs inputs_of_trial(const Config& config) try {
  const DataSettings data = DataSettings::of(config);
  const PromptSets prompts = load_prompts(data);
  Inputs inputs = inputs_of_model(config.model.name, true);
  inputs.merge(inputs_of_functions(config));
  inputs.merge(inputs_of_task(data.task.reward_model, prompts, true));
  inputs["the prompts"] = prompts.fingerprint;
  return inputs;
} catch (const Error&) {
  return {};
}

}  // namespace

SearchInputs::SearchInputs(std::filesystem::path file) : file_(std::move(file)) {
  if (!exists(file_)) return;
  for (const auto& [name, sum] : read_json_object(file_)) {
    if (sum.is_string()) known_[name] = sum.get_string();
  }
}

void SearchInputs::check(const Config& config, const Choice& trial, bool is_binding) {
  // Some of the searched settings, such as `model.name`, change which model and data a trial reads.
  // So record the input checksums separately for each combination of those settings.
  Choice own = trial;
  std::erase_if(own, [](const auto& entry) {
    const std::string& key = entry.first;
    return key != "seed" && key != "model.name" && !is_at(key, "orchestrator.env") &&
           (!is_at(key, "data") || key == "data.batch_size");
  });
  Inputs inputs;
  for (const auto& [name, sum] : inputs_of_trial(config)) {
    inputs[own.empty() ? name : fmt::format("{} with {}", name, describe(own))] = sum;
  }
  if (!is_binding) known_.clear();
  if (const auto changes = changed_inputs(known_, inputs); !changes.empty()) {
    throw Error(
        fmt::format("cannot go on with the search in {}: you changed {}. Change that back, or "
                    "start anew with another output_dir",
                    file_.parent_path().string(), fmt::join(changes, ", ")));
  }
  known_.merge(inputs);
  replace_file(file_, json::serialize(json::value_from(known_)) + "\n");
}

}  // namespace rlrun::rl
