// The reward model: a sequence classifier with one label, whose output is the reward.
#pragma once

#include "rl/backends/backend_factory.hpp"
#include "rl/torch/model/device.hpp"

namespace rlrun::rl {

/// Returns a function that computes rewards with the reward model `loaded`. The model's chat
/// template gets `date` as the current date.
Score reward_model_score(const LoadedModel& loaded, const Device& device, const std::string& date);

}  // namespace rlrun::rl
