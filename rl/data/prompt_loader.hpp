// The order of the prompts, and how far a run has got in it.
//
// Guarantee R3: a prompt's index is waiting to be handed out, or is in flight, or is settled (consumed). Only
// a step's commit settles an index, so a run that resumes from a checkpoint skips exactly the
// prompts that the checkpoint's steps trained on or dropped.
#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// The data loader's state, as a checkpoint saves it.
struct DataPosition {
  long next = 0;               ///< The first index that was never handed out.
  std::set<long> unsettled{};  ///< The earlier indices that no committed step has used.
};

/// The data loader: it hands out prompts in a seeded order that is shuffled anew for each epoch.
class PromptLoader {
 public:
  PromptLoader(PromptTable prompts, std::int64_t seed)
      : prompts_(std::move(prompts)), seed_(seed) {}

  /// Hands out the earliest prompt that is neither in flight nor settled.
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
  std::map<long, long> out_;  ///< For each index in flight, the step that took it.
  long epoch_ = -1;
  std::vector<std::size_t> order_;  ///< The shuffled row numbers of `epoch_`.
};

}  // namespace rlrun::rl
