// Divides a batch over the ranks of an FSDP2 trainer, as flat arrays.
//
// The ranks gather each layer together, so all must run the same number of micro-batches, and each
// pass takes as long as its largest one.
#pragma once

#include <span>

#include "rl/algorithms/training_rows.hpp"

namespace rlrun::rl {

/// Episodes' tokens, joined end to end.
struct FlatEpisodes {
  std::vector<std::int32_t> tokens{};
  std::vector<std::int32_t> lengths{};
  std::vector<std::int32_t> targets{};  ///< The indices in `tokens` of the generated ones.

  /// Appends an episode up to its last generated token. It must have one.
  void add(const Episode& episode);
};

/// The episodes of one forward pass. It may have none.
struct FlatMicroBatch {
  std::vector<std::int32_t> tokens{}, lengths{}, targets{};  ///< As in `FlatEpisodes`.
  std::vector<std::size_t> counts{};  ///< Each episode's number of generated tokens.
  std::vector<double> rewards{};      ///< Each episode's reward, for PPO.
  TokenColumns columns{};
};

/// One rank's part of a batch.
struct RankShare {
  std::vector<FlatMicroBatch> micro_batches{};
  std::size_t tokens = 0;  ///< The number of generated tokens in the whole batch.
  /// Whether the trainer must compute the reference model's log-probabilities itself.
  bool needs_reference = false;
};

/// The limits of a micro-batch.
struct MicroBatchLimits {
  std::int64_t episodes = 0;
  std::int64_t tokens = 0;  ///< An episode with more tokens than this gets a pass to itself.
  bool packs = true;        ///< If false, each episode counts as long as the longest.
};

/// Returns the indices of `lengths` for each micro-batch, balanced by tokens. Their number is a
/// positive multiple of `ranks`.
std::vector<std::vector<std::size_t>> balance(std::span<const std::int64_t> lengths,
                                              std::size_t ranks, const MicroBatchLimits& limits);

/// Returns the part of `groups` that the rank `rank` of `ranks` trains on.
RankShare share_of(Groups groups, const LossSettings& settings, bool packs, std::size_t rank,
                   std::size_t ranks);

}  // namespace rlrun::rl
