#include "rl/checkpoint/inputs.hpp"

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "rl/model/pretrained.hpp"

namespace rlrun::rl {
namespace {

Inputs inputs_of(const std::string& name, Head head, const std::string& whose, bool may_download) {
  const bool is_here = exists(std::filesystem::path(name) / "config.json");
  if (name.empty() || ModelConfig{name}.is_built_in() || !(is_here || may_download)) return {};
  const std::filesystem::path folder = locate_model(name, head);
  Inputs inputs = companions_in(folder, whose);
  std::string sums;
  for (const auto& file :
       files_matching(folder, exists(folder / kModelFile) ? kModelFile : "*.safetensors")) {
    sums += sha256_of_file(file);
  }
  if (!sums.empty()) inputs[whose + "weights"] = hex_sha256(sums);
  return inputs;
}

}  // namespace

Inputs companions_in(const std::filesystem::path& folder, const std::string& whose) {
  Inputs inputs;
  for (const std::string& name : kCompanions) {
    inputs[whose + name] = exists(folder / name) ? sha256_of_file(folder / name) : "";
  }
  return inputs;
}

Inputs inputs_of_model(const std::string& name, bool may_download) {
  return inputs_of(name, Head::policy, "the model's ", may_download);
}

Inputs inputs_of_run(const Config& config, const PromptSets& prompts, bool may_download) {
  Inputs inputs = inputs_of_model(config.model.name, false);
  inputs.merge(
      inputs_of(config.task.reward_model, Head::critic, "the reward model's ", may_download));
  if (!prompts.held_out.empty())
    inputs[kHeldOutInput] = PromptTable(prompts.held_out).fingerprint();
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
