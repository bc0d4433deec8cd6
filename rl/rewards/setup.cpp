// What the driver prepares for the built-in rewards before it spawns any role.
#include "rl/model/pretrained.hpp"
#include "rl/rewards/rewards.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {

void prepare_reward(Config& config) {
  const TaskConfig& task = config.task;
  if (!task.reward_model.empty()) {
    const std::filesystem::path folder = locate_model(task.reward_model, Head::critic);
    auto [model, files] = read_description(
        folder,
        {.name = task.reward_model, .precision = config.model.precision, .date = config.model.date},
        Head::critic);
    config.reward_model = {model, std::move(files), read_safetensors(folder, model, Head::critic)};
  }
  if (!task.command.empty()) start_verifier(config);
}

}  // namespace rlrun::rl
