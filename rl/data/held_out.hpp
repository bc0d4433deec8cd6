// Which prompts are both evaluated and trained on.
//
// Two prompts are the same if their messages are, apart from system prompts and from space around
// each. Their answers and their other columns may differ.
#pragma once

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// With `imitates`, each turn of the assistant's in a row is trained on, and so its beginnings
/// count as prompts too.
struct Overlap {
  bool imitates = false;

  /// Takes the last `count` different prompts out of `training`, with all their repeats. They are
  /// fewer if it has no more.
  [[nodiscard]] std::vector<Prompt> hold_out(PromptTable& training, std::size_t count) const;

  /// How many of `held_out` are also in `training`.
  [[nodiscard]] std::size_t count(const std::vector<Prompt>& held_out,
                                  const PromptTable& training) const;
};

}  // namespace rlrun::rl
