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
  /// The positions before `next` that no committed training step has consumed.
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
  /// Marks all prompts that are in flight for `step` as settled (consumed).
  void settle(long step);

  [[nodiscard]] DataPosition position() const;
  void restore(DataPosition position);

 private:
  Prompt at(long index);

  PromptTable prompts_;
  std::int64_t seed_;
  DataPosition waiting_;
  /// The training step that took each prompt in flight, by the prompt's index.
  std::map<long, long> out_;
  long epoch_ = -1;
  /// The dataset's indices, in the shuffled order of the epoch `epoch_`.
  std::vector<std::size_t> order_;
};

}  // namespace rlrun::rl
