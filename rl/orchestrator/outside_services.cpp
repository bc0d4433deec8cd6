#include "rl/orchestrator/outside_services.hpp"

#include "rl/backends/torch_library.hpp"
#include "rl/environments/python_environments.hpp"
#include "rl/inference/servers.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model_source/model_source.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {
namespace {

/// Returns the reward model. Its weights are left in their folder if transformers is to run it.
LoadedModel load_reward_model(const std::string& name, bool is_hosted) {
  const auto source = pretrained_source(name, Head::critic);
  ModelInfo info = source->describe(std::nullopt);
  if (!is_hosted && !why_not_llama(info, Head::critic)) return source->load(info, torch_backends());
  info.folder = source->weights_folder().value_or("");
  return {std::move(info)};
}

}  // namespace

double start_outside_services(const Config& config, RunAssets& assets, const RolePlacement& places,
                              const std::filesystem::path& folder) {
  const TaskConfig& task = config.task;
  if (!task.reward_model.empty())
    assets.reward_model = load_reward_model(task.reward_model, assets.model.is_hosted());
  if (!task.command.empty())
    start_verifier(task.command, config.roles.reward.max_restarts, assets.name_prefix);
  start_environments(config, assets.name_prefix, places.of("rollout"));
  const InferenceConfig& inference = config.inference;
  if (inference.backend == Backend::built_in) return 0;
  start_servers(config, assets_of_role(config, assets, "rollout"), folder / "weights",
                places.of("inference"));
  return static_cast<double>(inference.dp) * inference.gpus;
}

RunAssets assets_of_role(const Config& config, const RunAssets& all, const std::string& role) {
  std::ignore = role_named(config.roles, role);
  RunAssets own{.model = all.model, .name_prefix = all.name_prefix};
  if (role == "trainer" || role == "reference") own.base = all.base;
  if (role == "rollout") std::tie(own.orders, own.demands) = std::tie(all.orders, all.demands);
  if (role == "reward") {
    own.model.files.clear();
    own.reward_model = all.reward_model;
  }
  return own;
}

}  // namespace rlrun::rl
