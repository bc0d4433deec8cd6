// Finds and prevents overlap between the training and the evaluation prompts.
//
// Two prompts are the same if their messages are, ignoring system prompts and the whitespace around
// each message. Their answers and their other columns may differ.
#pragma once

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// Finds evaluation prompts that also occur in the training set. Set `imitates` for SFT, which
/// trains on every assistant turn: the conversation before each assistant turn then also counts as
/// a training prompt.
struct Overlap {
  bool imitates = false;

  /// Removes the last `count` distinct prompts from `training`, with all their duplicates, and
  /// returns them. It returns fewer if `training` has fewer than `count` distinct prompts.
  [[nodiscard]] std::vector<Prompt> hold_out(PromptTable& training, std::size_t count) const;

  /// Returns how many prompts of `held_out` are also in `training`.
  [[nodiscard]] std::size_t count(const std::vector<Prompt>& held_out,
                                  const PromptTable& training) const;
};

}  // namespace rlrun::rl
