#include "rl/checkpoint/inputs.hpp"

#include "base/hash.hpp"
#include "rl/common/json.hpp"
#include "rl/model_source/model_source.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kHeldOutInput = "the held-out prompts";
constexpr const char* kCodeInput = "the code in ";

}  // namespace

bool may_change_on_request(const std::string& input) {
  return input.starts_with(kHeldOutInput) || input.starts_with(kCodeInput);
}

Inputs inputs_of_functions(const Config& config) {
  std::vector targets{config.trainer.advantage_function, config.trainer.loss_function};
  json::array places;
  for (std::size_t index = 0; index < config.source_count(); ++index) {
    const TaskConfig task = config.source(index).task;
    targets.push_back(task.environment);
    targets.insert(targets.end(), task.rewards.begin(), task.rewards.end());
    for (const std::string& word : task.command) {
      if (word.ends_with(".py")) places.emplace_back(word);
    }
  }
  for (const std::string& target : targets) {
    if (!target.empty()) places.emplace_back(target.substr(0, target.rfind(':')));
  }
  Inputs inputs;
  if (places.empty()) return inputs;
  const json::value files = PythonProcess().call({"imports.own_files", {{"places", places}}});
  for (const std::string& file : json::value_to<std::vector<std::string>>(files))
    inputs[kCodeInput + file] = sha256_of_file(file);
  return inputs;
}

Inputs inputs_of_model(const std::string& name, bool may_download) {
  return model_source(name)->fingerprint("the model's ", may_download);
}

Inputs inputs_of_task(const std::string& reward_model, const PromptSets& prompts,
                      bool may_download) {
  Inputs inputs;
  if (!reward_model.empty()) {
    inputs = pretrained_source(reward_model, Head::critic)
                 ->fingerprint("the reward model's ", may_download);
  }
  if (!prompts.held_out.empty())
    inputs[kHeldOutInput] = PromptTable(prompts.held_out).fingerprint();
  for (const PromptSets& other : prompts.others) {
    if (!other.held_out.empty())
      inputs[kHeldOutInput + (" of " + other.name)] = PromptTable(other.held_out).fingerprint();
  }
  return inputs;
}

Inputs inputs_of_run(const Config& config, const PromptSets& prompts, bool may_download) {
  Inputs inputs = inputs_of_model(config.model.name, false);
  inputs.merge(inputs_of_task(config.task.reward_model, prompts, may_download));
  inputs.merge(inputs_of_functions(config));
  return inputs;
}

std::vector<std::string> changed_inputs(const Inputs& was, const Inputs& is) {
  std::vector<std::string> names;
  for (const auto& [name, sum] : was) {
    if (is.contains(name) && is.at(name) != sum) names.push_back(name);
  }
  return names;
}

}  // namespace rlrun::rl
