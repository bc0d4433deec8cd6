#include "rl/checkpoint/inputs.hpp"

#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {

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
  return inputs;
}

Inputs inputs_of_run(const std::string& model, const std::string& reward_model,
                     const PromptSets& prompts, bool may_download) {
  Inputs inputs = inputs_of_model(model, false);
  inputs.merge(inputs_of_task(reward_model, prompts, may_download));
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
