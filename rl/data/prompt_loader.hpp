// The data loader: the order of the prompts, and a run's position in that order.
//
// Guarantee R3: each position in the order is either waiting, in flight or settled (consumed). A
// position is settled only when its training step commits. So a run that resumes from a checkpoint
// skips exactly the prompts that the checkpoint's steps trained on or dropped.
#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// The data loader's state, as a checkpoint saves it.
struct DataPosition {
  long next = 0;  ///< The first position in the data order that was never handed out.
  /// The positions in the prompt order that were handed out, but that no completed training step
  /// has consumed.
  std::set<long> unsettled{};
};

/// The data loader: it hands out prompts in a seeded order that is shuffled anew for each epoch.
class PromptLoader {
 public:
  PromptLoader(PromptTable prompts, std::int64_t seed)
      : prompts_(std::move(prompts)), seed_(seed) {}

  /// Returns the earliest prompt that is neither in flight nor consumed, and marks it as in flight.
  Prompt take(long step, long position);
  void give_back(long index);
  /// Marks the prompts that were handed out for training step `step` as consumed.
  void settle(long step);

  [[nodiscard]] DataPosition position() const;
  void restore(DataPosition position);

 private:
  Prompt at(long index);

  PromptTable prompts_;
  std::int64_t seed_;
  DataPosition waiting_;
  /// Maps each prompt that is handed out but not yet consumed to the training step that took it.
  std::map<long, long> out_;
  long epoch_ = -1;
  /// The dataset's indices, in the shuffled order of the epoch `epoch_`.
  std::vector<std::size_t> order_;
};

}  // namespace rlrun::rl
