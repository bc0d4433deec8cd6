// A built-in toy task in which the model reverses digits: the answer to "1234=" is "4321".
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

/// Returns the task's dataset, in which 1,000 of the 10,000 inputs are held out.
Dataset reverse_digits(std::int64_t seed);

/// Returns one supervised warm-up batch from `training`. Most of its answers copy the input instead
/// of reversing it. So the base model can reverse digits but seldom does, like a pretrained model
/// before RL.
std::vector<Prompt> warm_up_examples(const std::vector<Prompt>& training,
                                     const WarmUpConfig& warm_up, std::int64_t seed, long step);

}  // namespace rlrun::rl
