// Decides how a run trains its model, and refuses a run that cannot fit. It reads config.json and
// no weights, so `rlrun submit` does the same before the queue.
#pragma once

#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {

/// Chooses `trainer.backend`, and changes the settings that follow from it: the engine, the
/// weights' transport and the micro-batch. A run that has a checkpoint keeps its back end. Returns
/// the lines that tell the user of the plan.
std::vector<std::string> plan_run(Config& config);

/// Returns the settings of a planned run that goes on with `ranks` trainers, or nothing if the
/// model does not fit that many.
std::optional<Config> with_trainers(Config config, const ModelInfo& model, std::int64_t ranks);

/// Gives the rollout actors' resources to engines that generate with transformers.
void generate_with_transformers(Config& config);

/// Returns whether `rlrun generate` should leave the model's weights to its engines, and chooses
/// transformers as the engine if the built-in one cannot take the model.
bool plan_generation(Config& config, const ModelInfo& model);

}  // namespace rlrun::rl
