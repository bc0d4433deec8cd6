// Compares a run's estimated memory with that of its GPUs.
#pragma once

#include "rl/planning/model_size.hpp"

namespace rlrun::rl {

/// Returns whether a rank of the built-in trainer fits on its GPU, if it has one.
bool built_in_fits(const ModelSize& model, const Config& config);

/// Shrinks the micro-batch until it fits a trainer's GPU. Returns false if not even one episode
/// does.
bool fit_micro_batch(const ModelSize& model, std::int64_t context, Config& config);

/// Shrinks the micro-batch until it fits, and returns lines that give each role's memory. If a role
/// cannot fit, it throws an error that lists the settings with which it would.
std::vector<std::string> fit_to_memory(const ModelSize& model, std::int64_t context,
                                       Config& config);

}  // namespace rlrun::rl
