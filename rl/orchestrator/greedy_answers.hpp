// The two sources of an evaluation's completions.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include "rl/rollout/engine.hpp"

namespace rlrun::rl {

/// Returns a greedy completion of each prompt, from built-in trainers.
std::vector<Episode> answers_of_trainers(const Group<Trainer>& trainers,
                                         const std::vector<Prompt>& prompts);

/// Returns a client of the run's servers or transformers engines, which asks for greedy decoding.
std::unique_ptr<Engine> greedy_engine(const Config& config, const RunAssets& assets);

}  // namespace rlrun::rl
