// What a trainer loads and saves.
#pragma once

#include <rlrun/rl/weights.hpp>

namespace rlrun::rl {

/// The model and optimizer state that a checkpoint saves, in fp32. It does not depend on the number
/// of ranks.
struct TrainerState {
  std::int64_t updates = 0;
  Buckets policy{};
  Buckets critic{};  ///< The critic's weights. It is empty unless the loss is PPO.
  Buckets mean{};    ///< AdamW's first moment, for both the policy and the critic.
  Buckets square{};  ///< AdamW's second moment, for both the policy and the critic.
};

namespace detail {
/// The channels over which trainers exchange data: one inbox for each rank. Each item carries its
/// sender's rank.
using ProcessGroupPost = std::vector<Channel<std::pair<int, Ref<Buffer>>>>;
}  // namespace detail

}  // namespace rlrun::rl
