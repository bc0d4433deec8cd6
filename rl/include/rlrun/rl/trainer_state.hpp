// What a trainer loads and saves.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <map>

namespace rlrun::rl {

/// The model and optimizer state that a checkpoint saves, in fp32. It does not depend on the number
/// of ranks.
struct TrainerState {
  std::int64_t updates = 0;
  Buckets policy{};
  Buckets critic{};  ///< The critic's weights. It is empty unless the loss is PPO.
  Buckets mean{};    ///< AdamW's first moment, for both the policy and the critic.
  Buckets square{};  ///< AdamW's second moment, for both the policy and the critic.
  /// For FSDP2 trainers, the folder of a distributed checkpoint. It takes the arrays' place.
  std::filesystem::path shards{};
};

/// A file's size and checksum.
struct FileSum {
  std::size_t bytes = 0;
  std::string sha256{};

  bool operator==(const FileSum&) const = default;
};

/// The part of a distributed checkpoint that one FSDP2 rank has written.
struct SavedShards {
  std::int64_t updates = 0;
  std::map<std::string, FileSum> files{};
};

/// The part of a model's safetensors that one FSDP2 rank has written.
struct WrittenWeights {
  bool bf16 = false;
  std::map<std::string, std::string> files{};  ///< The file of each tensor.
};

namespace detail {
/// The channels over which trainers exchange data: one inbox for each rank. Each item carries its
/// sender's rank.
using ProcessGroupPost = std::vector<Channel<std::pair<int, Ref<Buffer>>>>;
}  // namespace detail

}  // namespace rlrun::rl
