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
/// Several environments take turns by their ratios, and each has its own epochs.
class PromptLoader {
 public:
  /// One environment's prompts, and its weight in the mixture.
  struct Share {
    PromptTable prompts;
    double ratio = 1;
  };

  PromptLoader(const std::vector<Share>& shares, std::int64_t seed);
  PromptLoader(PromptTable prompts, std::int64_t seed)
      : PromptLoader(std::vector<Share>{{std::move(prompts)}}, seed) {}

  /// Returns the earliest prompt that is neither in flight nor consumed, and marks it as in flight.
  Prompt take(long step, long position);
  /// Returns whether the prompt at `index` in the order is neither in flight nor consumed.
  [[nodiscard]] bool is_waiting(long index) const {
    return index >= waiting_.next || waiting_.unsettled.contains(index);
  }
  /// Does what `take` does, for the waiting prompt at `index`.
  Prompt take_at(long index, long step, long position);
  void give_back(long index);
  /// Makes a prompt that is in flight one of `step`.
  void carry(long index, long step) { out_.at(index) = step; }
  /// Marks the prompts that were handed out for training step `step` as consumed.
  void settle(long step);

  [[nodiscard]] DataPosition position() const;
  void restore(DataPosition position);

 private:
  struct Source {
    PromptTable prompts;
    long turns = 0;  ///< The number of its places in `cycle_`.
    long epoch = -1;
    std::vector<std::size_t> order{};  ///< The rows, in the shuffled order of that epoch.
  };
  /// One place in the cycle: its source, and how many earlier places that source has.
  struct Place {
    std::size_t source;
    long turn;
  };

  Prompt at(long index);

  std::vector<Source> sources_;
  std::vector<Place> cycle_;
  std::int64_t seed_;
  DataPosition waiting_;
  /// Maps each prompt that is handed out but not yet consumed to the training step that took it.
  std::map<long, long> out_;
};

}  // namespace rlrun::rl
