#include "rl/environments/trial.hpp"

#include "rl/common/messages.hpp"
#include "rl/rewards/python_rewards.hpp"

namespace rlrun::rl {

void try_functions(const Config& config, const PromptSets& prompts) {
  constexpr std::chrono::minutes kLimit{10};
  PythonProcess helper;
  for (std::size_t index = 0; index < config.source_count(); ++index) {
    const SourceConfig source = config.source(index);
    const TaskConfig& task = source.task;
    if (source.held_out_of || !task.is_tried_first) continue;
    if (task.rewards.empty() && task.environment.empty()) continue;
    const PromptSets& own = prompts.of(index);
    const Prompt prompt = source.interval > 0 ? own.held_out.at(0) : own.training[0];
    helper.call({"environments.trial.try_source",
                 {{"source", json_of(source)}, {"prompt", json_of(prompt, task.system_prompt)}},
                 kLimit});
  }
  if (const std::string& target = config.trainer.advantage_function; !target.empty()) {
    helper.call({"environments.trial.try_advantages",
                 {{"target", target}, {"size", config.sampling.rollouts_per_example}},
                 kLimit});
  }
  if (const std::string& target = config.trainer.loss_function; !target.empty())
    helper.call({"environments.trial.try_loss", {{"target", target}}, kLimit});
}

}  // namespace rlrun::rl
